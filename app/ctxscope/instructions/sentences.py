"""Cuts a message into the sentences that a person wrote, without wrappers, pasted output or a bare "yes"."""

import re
from collections.abc import Iterator

_WRAPPERS = (
    "system-reminder|environment_details|environment_context|user_instructions|timestamp|attached_files"
    "|ide_[a-z_]+|command-(?:name|message)|local-command-[a-z]+|bash-[a-z]+|task-notification|file_content|pasted_[a-z]+"
)
_WRAPPED = re.compile(rf"<({_WRAPPERS})(?:\s[^<>]*)?>.*?(?:</\1>|\Z)", re.DOTALL)
_OWN_WORDS_TAG = re.compile(
    r"</?(?:command-args|task|user_query|user_message|feedback|answer|important|rules?|instructions?|constraints?)>"
)
_FENCED = re.compile(r"(`{3,}|~{3,})(?:.*?\1|\w*\s*?\n.*)", re.DOTALL)
_ATTACHMENT = re.compile(r"\[(?:Image|Pasted text|Request interrupted)[^\]\n]*\]")
_HARNESS_NOTE = re.compile(
    r"^(?:If you need specific details from before|If this plan can be broken down into multiple independent).*", re.M
)
"""Claude Code appends these to a plan that the user has accepted."""
_MARKER = re.compile(r"(?:[-*•・]\s+(?:\[[ x]\]\s+)?|・|\(?\d{1,2}[.)]\s+|#{1,6}\s+)")
_PASTED = re.compile(
    r"""[>|$+@{}\[<]|[─-╿⏺⎿✓✗✔✘×]|-{3}|={3}|-\s{3}|//|/\*       # quotes, tables, prompts, diffs, trees, comments
    | \d{4}-\d\d-\d\d[T ]\d | \d\d:\d\d:\d\d                      # a log's time
    | commit\s[0-9a-f]{40}\b | Author:.*@ | Date:\s{3}             # git log
    | \S+\.\w+:\d+: | at\s\S+\s?\( | File\s" | Traceback\b        # a place in a program
    | (?:ERROR|WARN(?:ING)?|INFO|DEBUG|FAIL(?:ED)?|PASS(?:ED)?)[:\s\[]
    | (?:\w*(?:Error|Exception)|error|fatal|panic|remote)[:\[]
    | (?:import|from\s\S+\simport|def|class|func|const|var|return)\s.*[(){=:;]\s*$""",
    re.VERBOSE,
)
_OWN_OPENING = re.compile(r"\[(?i:important|rule|must|note|重要|必須|注意)\]|\$[A-Z_]+\s|\+1,")
"""A person may begin a line so, although it begins like pasted output."""
_CODE_LINE = re.compile(r"[{};]$|:=|^[\w.\[\]]+ [-+*]?= \S")
_LIKELY_PASTED = re.compile(r"^(?:\w*(?:Error|Exception)|error|fatal|panic|remote)\s|=>|\S {4,}\S")
"""A rule may look like this too, as "Error messages must be in English" does."""
_INLINE_CODE = re.compile(r"`[^`\n]*`")
_FILE_MENTION = re.compile(r"(?<!\S)@[A-Za-z\d_./~#-]++(?=,?\s+[^\W\d]|[、\u3041-\u30ff])")
_SIGNS = re.compile(r"[^\w\s.,'’\"“”!?:()*\-、。「」（）！？]")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3041-\u30ff\u3400-\u9fff]")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\betc\.)(?<!\bvs\.)(?<!\.\.)(?<!\s\d\.)\s+|(?<=[。！？])(?![」』）。！？])"
)
_ASSENT = frozenset(
    """yes yeah yep yup y no nope ok okay k sure please thanks thank you go ahead on do it that this these them let's
    lets continue proceed carry keep going sounds looks good great fine perfect nice cool lgtm right correct agreed
    done hi hello hey and now then with for so all the next try again is that's very much implement following plan
    """.split()  # noqa: SIM905
)
_UNSPACED_ASSENT = re.compile(
    r"(?:はい|いいえ|うん|ええ|了解|承知|おけ|OK|ok|ありがとう|ございま[すし]た?|お願い(?:いた)?し?ま?す?|おねがい|よろしく|続け|続き|続行"
    r"|進め|して|て|を|で|それ|これ|では|じゃあ|ください|下さい|です|しました|大丈夫|いい|よ|ね|どうぞ|好的?|是的|继续|谢谢|네|예|계속|[\W\d])+"
)
_RULE = re.compile(
    r"(?![a-z](?<=[a-z]{2}))(?:"  # nothing below begins inside a word, and ruling that out first is quicker
    # These open a rule only at the start of a clause: "never push", but not "it never ends".
    r"(?:^|[,;:—(]\s*|\s-\s|\b(?:please|and|but|also|so|just|you|we|let's|should|that)\s+)[*_]*"
    r"(?:always|never|don'?t(?!\s+(?:know|think|understand|see|get|have|need)\b)|do\s+not|avoid|only|prefer|remember"
    r"|make\s+sure|stick\s+(?:to|with)|keep|leave|use|stop|follow|reply|answer|respond|treat)\b"
    r"|\b(?:must|mustn't|shouldn'?t|should\s+not|from\s+now\s+on|going\s+forward|whenever|(?:every|each)\s+time"
    r"|under\s+no|forbidden|not\s+allowed|off[- ]limits|at\s+all\s+times|for\s+the\s+rest\s+of|(?:one|a|the)\s+rule)\b"
    r"|^(?:no\s|(?:important|rule)\b|(?:when|before|after|if)\s+you\b|\w+\s+(?:every|all\s+your)\b)"
    r"|ないで|ないこと|ないように|ては(?:いけ|なら|だめ|ダメ)|禁止|厳禁|必ず|絶対|常に|毎回|今後|以降|ようにして|すること|ルール|べき"
    r"|不要|不得|必须|始终|永远|总是|마세요|말아|항상|반드시|절대)",
    re.IGNORECASE,
)
_ONE_WORD = re.compile(r"\w[\w./+#-]{1,40}")
_FEWEST_WORDS, _FEWEST_CHARACTERS = 2, 4
_LONGEST_ASSENT = 16
_LONGEST_SENTENCE = 2_000
_MOST_SIGNS = 0.15
_WRAPPED_LINE = 60


def sentences_of(message: str) -> list[str]:
    """Each is in the user's own words. Only the line breaks inside a sentence become spaces."""
    text = _ATTACHMENT.sub("\n", _OWN_WORDS_TAG.sub("\n", _FENCED.sub("\n\n", _WRAPPED.sub("\n\n", message))))
    paragraphs = _paragraphs(_HARNESS_NOTE.sub("", text))
    sentences = (sentence for paragraph in paragraphs for sentence in _split(paragraph))
    return list(dict.fromkeys(filter(_says_something, sentences)))


def sentences_of_answer(answer: str) -> list[str]:
    """One word, such as the name of an option, says enough in answer to a question."""
    word = answer.strip()
    is_choice = _ONE_WORD.fullmatch(word) and word.lower().rstrip(".") not in _ASSENT
    return [word] if is_choice and not _UNSPACED_ASSENT.fullmatch(word) else sentences_of(answer)


def is_rule(sentence: str) -> bool:
    """Whether it reads as something that should hold from now on, and not as a question or a request for one task."""
    plain = sentence.replace("’", "'").strip("*_ [")
    return bool(_RULE.search(plain)) and not plain.endswith(("?", "？"))


def _paragraphs(text: str) -> Iterator[str]:
    """A line goes on from the one before if that was long and unfinished, as in text that was wrapped."""
    paragraph = ""
    for line in map(str.strip, text.splitlines()):
        marker = _MARKER.match(line)
        is_heading = line.startswith("#") and not is_rule(line)
        own = "" if is_heading or _is_pasted(line[marker.end() if marker else 0 :], line) else line
        goes_on = len(paragraph) >= _WRAPPED_LINE and own[:1].islower() and not marker
        if goes_on and not paragraph.endswith((".", "!", "?", ":")):
            paragraph += f" {own}"
        else:
            yield paragraph
            paragraph = own[marker.end() :] if marker and own else own
    yield paragraph


def _is_pasted(content: str, line: str) -> bool:
    prose = _INLINE_CODE.sub("x", content)
    prose = _FILE_MENTION.sub("x", prose) if "@" in prose else prose
    has_many_signs = len(_SIGNS.findall(prose)) > max(_MOST_SIGNS * len(prose), 2)
    opens_like_output = _PASTED.match(line) and not (_OWN_OPENING.match(line) or _FILE_MENTION.match(line))
    if opens_like_output or has_many_signs or _CODE_LINE.search(prose):
        return True
    return bool(_LIKELY_PASTED.search(prose)) and not is_rule(prose)


def _split(paragraph: str) -> Iterator[str]:
    """A full stop inside code or quotation marks ends no sentence."""
    sentence, start = "", 0
    for end in (*(found.end() for found in _SENTENCE_END.finditer(paragraph)), len(paragraph)):
        sentence, start = sentence + paragraph[start:end], end
        is_open = sentence.count("`") % 2 or sentence.count('"') % 2 or sentence.count("「") > sentence.count("」")
        if not is_open or end == len(paragraph) or len(sentence) > _LONGEST_SENTENCE:
            yield sentence.strip()
            sentence = ""


def _says_something(sentence: str) -> bool:
    if len(sentence) > _LONGEST_SENTENCE or _UNSPACED_ASSENT.fullmatch(sentence[:60]):
        return False
    if _UNSPACED.search(sentence):
        return len(sentence) >= _FEWEST_CHARACTERS
    words = re.findall(r"[^\W\d_][\w']*", sentence.lower().replace("’", "'"))
    is_assent = not words or (len(words) <= _LONGEST_ASSENT and _ASSENT.issuperset(words))
    return len(sentence.split()) >= _FEWEST_WORDS and not is_assent
