"""The advice of `ctxscope now` in words."""

import math
from collections.abc import Sequence
from datetime import timedelta
from itertools import accumulate, islice

from ctxscope.analysis.now import Now, Option
from ctxscope.harnesses import harness_of
from ctxscope.harnesses.common.harness import Controls
from ctxscope.text import labels
from ctxscope.text.bill import unknown_reason

_CONTENTS_NAMED = 4
_FOCUS_CHARACTERS = 700
_OTHER_SENTENCES = 3
_LIKELY = 0.5


def heading(now: Now) -> str:
    session, last = now.run.session, now.thread.calls[-1]
    name = f"{session.name} (scripted)" if session.scripted else session.name
    parts = [
        labels.shorten(name, 45),
        last.time and not session.scripted and f"last call {_duration(now.time - last.time)} ago",
        now.thread.id != "main" and f"thread {labels.shorten(now.thread.id, 30)}",
    ]
    return ", ".join(str(part) for part in parts if part)


def fullness(now: Now) -> str:
    size = labels.short(now.size) if now.thread.calls[-1].basis == "recorded" else f"about {labels.short(now.size)}"
    if not now.window:
        return f"{size} tokens"
    return f"{size} of {labels.short(now.window)} tokens ({labels.percent(now.size / now.window)})"


def contents(now: Now) -> str:
    names = labels.CATEGORY_PHRASES | {"startup": "start-up content"}
    largest = islice(now.contents.items(), _CONTENTS_NAMED)
    parts = ", ".join(f"{names[category]} {labels.short(tokens)}" for category, tokens in largest)
    unknown = "" if now.window else " Its limit is unknown; give it with --window."
    opening = "At the last call the window held" if now.shrunk_by else "The window holds"
    return f"{opening} {fullness(now)}{parts and ': '}{parts}.{unknown}"


def reason(now: Now) -> str:
    if now.shrunk_by:
        return f"Continue. A {now.shrunk_by.kind} followed the last call, and the next call will show what it left."
    compact = now.options["compact"]
    action = "Compact when this turn ends" if now.is_working else "Compact now"
    freed, pays = now.size - compact.size_after, _payback(compact)
    match now.reason:
        case "nearly_full":
            is_enough = not now.window or compact.size_after <= now.window
            still = "" if is_enough else " It would still be over afterwards, so check that the limit is right."
            return f"{action}, because the window is {_how_full(now)}.{still}"
        case "pays" if now.cache == "expiring":
            return f"{action}, before the cache expires. It pays back {pays}."
        case "pays":
            return f"{action}. It pays back {pays}."
        case "too_soon":
            since = labels.plural(now.calls_since_compaction or 0, "call")
            return f"Continue. The last compaction was only {since} ago, and each one loses more of your instructions."
        case "pays_slowly" if compact.payback_calls:
            return f"Continue. Compacting would pay back only {pays}."
        case "pays_slowly":
            return "Continue. Compacting would save nothing."
    if freed <= 0:
        return "Continue. Compacting would free nothing."
    return f"Continue. Compacting would free about {labels.short(freed)} tokens, too few to be worth the risk."


def option_rows(now: Now) -> list[tuple[str, ...]]:
    """The first row holds the headings."""
    amount, controls = labels.dollars if now.has_price else labels.short, _controls(now)
    commands = {"continue": None, "compact": controls.compact, "restart": controls.restart}
    once, each = ("Costs once", "Each call") if now.has_price else ("Tokens once", "Tokens a call")
    rows: list[tuple[str, ...]] = [("", "Window", once, each, "Pays back")]
    for name, option in now.options.items():
        label = name.capitalize() + (f" ({commands[name]})" if commands[name] else "")
        amounts = amount(option.outlay.once), amount(option.outlay.per_call)
        rows.append((label, labels.short(option.size_after), *amounts, "" if name == "continue" else _payback(option)))
    return rows


def caveats(now: Now) -> str:
    said = "Estimates, with re-reading. Restart only if your next task is a new one, which ctxscope cannot know."
    if unknown := unknown_reason(now.run.bill):
        return f"{said} With no price, the figures are tokens sent. {unknown}"
    return " ".join(filter(None, (said, _cache(now))))


def _cache(now: Now) -> str | None:
    if now.cache_times is None:
        is_caching = now.run.bill.threads[now.thread.id].is_caching
        return "The log has no times, so the cache is taken to be warm." if is_caching else None
    if now.cache == "expired":
        return "The cache has expired, so the next request writes the window again."
    until = f"The cache expires at {_expiry(now)}"
    return f"{until}, and the prices are for a next message after that." if now.cache == "expiring" else f"{until}."


def to_name(now: Now) -> list[str]:
    """The standing rules at risk or, if there are none, the newest statements. They hold transcript text."""
    risks = now.at_risk or []
    rules = sorted((each for each in reversed(risks) if each.is_rule), key=lambda each: -each.chance_lost)
    statements = [each for each in risks if not each.text.endswith(("?", "？"))]
    return [each.text for each in rules or statements[-_OTHER_SENTENCES:]]


def risk(now: Now) -> str:
    if now.at_risk is None:
        return "The log has no text, so it cannot tell which instructions a compaction risks."
    if not now.at_risk:
        return "A compaction would put none of your current instructions at risk."
    rules, lost = sum(each.is_rule for each in now.at_risk), sum(each.chance_lost for each in now.at_risk)
    typed = labels.plural(len(now.at_risk), "sentence") + " that you typed"
    typed += f" ({labels.plural(rules, 'standing rule')})" if rules else ""
    is_likely_whole = math.prod(1 - each.chance_lost for each in now.at_risk) > _LIKELY
    odds = "probably lose none" if is_likely_whole else f"lose about {max(round(lost), 1):,}"
    return f"After a compaction, {typed} would depend on its summary, which would {odds}."


def keeping(now: Now, sentences: Sequence[str]) -> tuple[str, str]:
    """What to do, and the one line to paste. The sentences must be safe to show."""
    fitting = [each for each in sentences if len(each) <= _FOCUS_CHARACTERS]
    lengths = accumulate(map(len, fitting))
    named = [each for each, length in zip(fitting, lengths, strict=True) if length <= _FOCUS_CHARACTERS]
    quoted = " ".join(f'"{each}"' for each in named or [labels.shorten(sentences[0], _FOCUS_CHARACTERS)])
    more = f" (--json lists {len(sentences) - len(named):,} more)" if 0 < len(named) < len(sentences) else ""
    which = "the rules" if any(each.is_rule for each in now.at_risk or ()) else "the newest of them"
    opening = "To" if now.advice == "compact" else "If you do compact and want to"
    controls = _controls(now)
    if controls.compact_takes_text:
        command = f"{controls.compact} Keep these instructions word for word: {quoted}"
        return f"{opening} protect {which}{more}, type:", command
    return f"{opening} restore {which}{more}, send this afterwards:", f"My earlier instructions were: {quoted}"


def status_line(now: Now) -> str:
    """It holds no transcript text, and stays true until the log or the state of the cache changes."""
    if now.shrunk_by:
        return f"Just {'compacted' if now.shrunk_by.kind == 'compaction' else 'rewound'} · continue"
    compact = now.options["compact"]
    advice = "continue"
    if now.advice == "compact":
        why = _how_full(now) if now.reason == "nearly_full" else f"pays back {_payback(compact)}"
        advice = f"compact {'after this turn' if now.is_working else 'now'}, {why}"
    # Claude Code does not redraw the line while the user is away, so a countdown would freeze.
    cache = now.cache_times and ("cache expired" if now.cache == "expired" else f"cache until {_expiry(now)}")
    return " · ".join(filter(None, (fullness(now), advice, cache)))


def _how_full(now: Now) -> str:
    return "over its limit" if now.window and now.size > now.window else "nearly full"


def _controls(now: Now) -> Controls:
    return harness_of(now.run.session).controls or Controls()


def _payback(option: Option) -> str:
    calls = option.payback_calls
    return "never" if calls is None else f"in {labels.plural(calls, 'call')}" if calls else "at once"


def _expiry(now: Now) -> str:
    return f"{now.cache_times[1].astimezone():%H:%M}" if now.cache_times else labels.UNKNOWN


def _duration(time: timedelta) -> str:
    minutes = int(time.total_seconds() // 60)
    for unit, size in (("day", 1440), ("hour", 60), ("minute", 1)):
        if minutes >= size:
            return labels.plural(minutes // size, unit)
    return "under a minute"
