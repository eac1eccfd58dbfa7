"""A scripted Codex rollout that reads files and runs tests, with user turns and compactions."""

from ctxscope_ingest.reading.fields import as_json
from tests.benchmarks.texts import Texts
from tests.ingest import test_codex as codex

CALLS_IN_100_MB = 9_000
_START, _COMPACT_AT = 12_000, 240_000


def write_rollout(path, calls, seed=0):
    texts, size = Texts(seed), _START
    with path.open("w", encoding="utf-8") as file:
        file.write(as_json(codex.meta(10)) + "\n")
        for number in range(calls):
            records = codex.turn(texts.prose(50)) if number % 20 == 0 else []
            output = "\n".join(texts.code(texts.randrange(10, 180)))
            call, result = codex.tool("exec_command", output, f"call_{number}")
            echo = codex.line("event_msg", type="exec_command_end", aggregated_output=output)
            records += [codex.THOUGHT, call, echo, result, codex.count(size, reasoning=20)]
            size += round(len(output) / 4)
            if size > _COMPACT_AT:
                summary = texts.retelling(1_000)
                history = [{"type": "message", "role": "user", "content": [{"type": "input_text", "text": summary}]}]
                records.append(codex.line("compacted", message=summary, replacement_history=history))
                size = _START
            file.writelines(as_json(record) + "\n" for record in records)
    return path
