"""Scripted agents that write a Claude Code transcript, one call at each step."""

import json
from collections import deque

from tests.benchmarks.texts import Texts
from tests.claude_transcript import Transcript, thinking, tool_use

_STARTUP = 18_000
_COMPACT_AT = 167_000
_CHARS_PER_TOKEN = 3.3
_CALLS_PER_TURN = 20


class Agent:
    """Keeps the recorded usage in step with the text, and compacts."""

    def __init__(self, seed):
        self.texts = Texts(seed)
        self.log = Transcript(self.uuid())
        self.cached, self.window = 0, _STARTUP
        self.files = deque(maxlen=8)
        self.prompts = deque(maxlen=4)
        """A summary quotes the latest ones and loses the rest, much as real summaries do."""

    @property
    def is_full(self):
        return self.window > _COMPACT_AT

    def usage_details(self):
        return {}

    def numbered(self, lines):
        return "\n".join(f"{number:6}→{line}" for number, line in enumerate(lines, 1))

    def reply(self, *blocks):
        signatures = sum(
            len(block["signature"]) for block in blocks if isinstance(block, dict) and "signature" in block
        )
        written = round(len(json.dumps(blocks)) / _CHARS_PER_TOKEN) - signatures * 13 // 40
        usage = {"input": self.window, "cached": self.cached, "output": written}
        ids = {"id": f"msg_{self.texts.hex(24)}", "requestId": f"req_{self.texts.hex(24)}"}
        for block in blocks:
            line = self.log.reply(block, uuid=self.uuid(), usage=self.usage_details(), **usage, **ids)
        self.cached, self.window = self.window, self.window + written
        return line

    def prompt(self, text):
        self.prompts.append(text)
        self.log.user(self.sent(text), uuid=self.uuid())

    def compact(self):
        metadata = {"trigger": "auto", "preTokens": self.window}
        self.log.line("system", uuid=self.uuid(), parent=None, subtype="compact_boundary", compactMetadata=metadata)
        self.cached = self.window = _STARTUP
        summary = "\n".join([self.texts.retelling(1_000), *self.prompts, *(path for path, _ in self.files)])
        self.log.user(self.sent(summary), uuid=self.uuid(), isCompactSummary=True)
        self.files.clear()

    def sent(self, text):
        self.window += round(len(text) / _CHARS_PER_TOKEN)
        return text

    def uuid(self):
        return "-".join(map(self.texts.hex, (8, 4, 4, 4, 12)))


class SteadyAgent(Agent):
    """Reads files of about `file_lines` lines, edits what it read and runs tests.

    If `is_padded`, it also logs what the model never sees: each result again as `toolUseResult`, and progress records.
    """

    def __init__(self, seed, *, file_lines, is_padded):
        super().__init__(seed)
        self.file_lines, self.is_padded = file_lines, is_padded

    def step(self, number):
        if self.is_full:
            self.compact()
        if number % _CALLS_PER_TURN == 0:
            self.prompt(self.texts.prose(50))
        if number % _CALLS_PER_TURN == _CALLS_PER_TURN - 1:
            self.reply(self.texts.prose(120))
        elif self.files:
            self.texts.choices((self._read, self._edit, self._test), (5, 3, 2))[0]()
        else:
            self._read()

    def _read(self):
        path, lines = self.texts.path(), self.texts.code(round(self.file_lines * self.texts.uniform(0.2, 1.8)))
        self.files.append((path, lines))
        details = {"type": "text", "file": {"filePath": path, "content": "\n".join(lines), "totalLines": len(lines)}}
        self._use("Read", {"file_path": path}, self.numbered(lines), details)

    def _edit(self):
        path, lines = self.texts.choice(self.files)
        start = self.texts.randrange(len(lines))
        old = "\n".join(lines[start : start + 5])
        new = "\n".join([old, *self.texts.code(4)])
        details = {"filePath": path, "oldString": old, "newString": new, "originalFile": "\n".join(lines)}
        arguments = {"file_path": path, "old_string": old, "new_string": new}
        self._use("Edit", arguments, f"The file {path} has been updated.", details)

    def _test(self):
        output = self.texts.test_output(self.file_lines // 5)
        self._use("Bash", {"command": f"pytest {self.texts.path()}"}, output, {"stdout": output, "stderr": ""})

    def _use(self, tool, arguments, result, details):
        call_id = f"toolu_{self.texts.hex(24)}"
        thought = thinking(self.texts.prose(40), self.texts.hex(400))
        parent = self.reply(thought, self.texts.prose(15), tool_use(call_id, tool, **arguments))
        padding = {}
        if self.is_padded:
            padding = {"toolUseResult": details}
            for event in ("PreToolUse", "PostToolUse"):
                data = {"type": "hook_progress", "hookEvent": event, "hookName": f"{event}:{tool}"}
                parent = self.log.line("progress", uuid=self.uuid(), data=data, parentToolUseID=call_id)
        self.log.result(call_id, self.sent(result), uuid=self.uuid(), parent=parent, **padding)
