"""A scripted Claude Code session with the proportions of real ones: many small lines, and mostly short texts.

The rates and sizes are fitted to 48 public sessions of Claude Code, which docs/performance.md compares it with.
"""

import math

from tests.benchmarks.agent import Agent
from tests.claude_transcript import Transcript, thinking, tool_use

_ON_EVERY_LINE = {"userType": "external", "gitBranch": "feature/ledger-totals", "slug": "scripted-ledger-totals"}
_SUBAGENT_CALLS = 12


class LifelikeAgent(Agent):
    def step(self, number):
        texts = self.texts
        if self.is_full:
            self.compact()
        if number == 0:
            self._start_turn()
        if texts.random() < 0.11:
            self.reply(self._prose(25, 110))
            self.log.line("system", uuid=self.uuid(), subtype="stop_hook_summary", hookCount=1, hookErrors=[])
            self._start_turn()
        elif self.files:
            texts.choices((self._run, self._read, self._edit, self._search, self._delegate), (34, 27, 24, 14, 1))[0]()
        else:
            self._read()
        for record in self.log.records:
            record |= _ON_EVERY_LINE if "uuid" in record else {}

    def _start_turn(self):
        backups = {path: {"backupFileName": self.texts.hex(16), "version": 1} for path, _ in self.files}
        snapshot = {"messageId": self.uuid(), "trackedFileBackups": backups}
        self.log.records.append({"type": "file-history-snapshot", "messageId": self.uuid(), "snapshot": snapshot})
        self.prompt(self._prose(16, 130))

    def _read(self):
        path, lines = self.texts.path(), self.texts.code(self._size(62, 105))
        self.files.append((path, lines))
        details = {"type": "text", "file": {"filePath": path, "content": "\n".join(lines), "totalLines": len(lines)}}
        self._use("Read", {"file_path": path}, self.numbered(lines), details)

    def _edit(self):
        path, lines = self.texts.choice(self.files)
        start = self.texts.randrange(len(lines))
        old = "\n".join(lines[start : start + self._size(12, 30)])
        new = "\n".join([old, *self.texts.code(4)])
        whole_file = "\n".join([*lines, *self.texts.code(410)])
        patch = [{"oldStart": start, "lines": [f"+{line}" for line in new.splitlines()]}]
        details = {"oldString": old, "newString": new, "originalFile": whole_file, "structuredPatch": patch}
        arguments = {"file_path": path, "old_string": old, "new_string": new}
        self._use("Edit", arguments, f"The file {path} has been updated.", details)

    def _run(self):
        output = self.texts.test_output(self._size(8, 24))
        arguments = {"command": f"pytest {self.texts.path()} | tail -40", "description": self.texts.prose(6)}
        running = {"type": "bash_progress", "output": output[:200], "fullOutput": output[:200]}
        progress = [running | {"elapsedTimeSeconds": second} for second in range(self.texts.randrange(8))]
        self._use("Bash", arguments, output, {"stdout": output, "stderr": "", "interrupted": False}, progress)

    def _search(self):
        found = "\n".join(f"{self.texts.path()}:{line}" for line in self.texts.code(self._size(6, 14)))
        self._use("Grep", {"pattern": self.texts.prose(2)}, found, {"mode": "content", "content": found})

    def _delegate(self):
        """The sub-agent's lines are known only from the progress records that wrap them."""
        task, report, agent = self.texts.prose(60), self.texts.prose(250), self.texts.hex(7)
        log, window = Transcript(start=self.log.time), 12_000
        for _ in range(_SUBAGENT_CALLS):
            call_id, result = f"toolu_{self.texts.hex(24)}", self.numbered(self.texts.code(self._size(100, 170)))
            read = tool_use(call_id, "Read", file_path=self.texts.path())
            log.reply(read, input=window, output=60, id=f"msg_{self.texts.hex(24)}", uuid=self.uuid())
            log.result(call_id, result, uuid=self.uuid())
            window += 60 + len(result) // 3
        about = {"type": "agent_progress", "agentId": agent, "prompt": task}
        progress = [about | {"message": record} for record in log.records]
        self._use("Task", {"prompt": task}, report, {"agentId": agent, "content": report}, progress)

    def _use(self, tool, arguments, result, details, progress=()):
        texts, call_id = self.texts, f"toolu_{self.texts.hex(24)}"
        blocks = [thinking(self._prose(25, 75), texts.hex(1_000))] if texts.random() < 0.75 else []
        blocks += [self._prose(15, 55)] if texts.random() < 0.45 else []
        parent = self.reply(*blocks, tool_use(call_id, tool, **arguments))
        hook = {"type": "hook_progress", "hookEvent": "PostToolUse", "hookName": f"PostToolUse:{tool}"}
        for data in [*progress, hook] if texts.random() < 0.47 else progress:
            parent = self.log.line("progress", uuid=self.uuid(), data=data, toolUseID=call_id, parentToolUseID=call_id)
        self.log.result(call_id, self.sent(result), uuid=self.uuid(), parent=parent, toolUseResult=details)

    def usage_details(self):
        written = {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": self.window - self.cached}
        return {"cache_creation": written, "service_tier": "standard", "inference_geo": "not_available"}

    def _prose(self, median, mean):
        return self.texts.prose(self._size(median, mean))

    def _size(self, median, mean):
        """Real sizes are near log-normal: most are small, and a few are very large."""
        spread = math.sqrt(2 * math.log(mean / median))
        return max(1, min(round(self.texts.lognormvariate(math.log(median), spread)), 40 * mean))
