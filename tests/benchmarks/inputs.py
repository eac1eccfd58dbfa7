"""The benchmarks' scripted inputs. The same arguments always give the same bytes."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ctxscope_ingest.reading.fields import as_json
from tests.benchmarks.agent import SteadyAgent
from tests.benchmarks.codex_agent import write_rollout
from tests.benchmarks.lifelike import LifelikeAgent
from tests.benchmarks.texts import Texts
from tests.claude_transcript import tool_use


@dataclass(frozen=True)
class Shape:
    name: str
    agent: Callable
    """Makes the agent from a seed."""
    calls_in_100_mb: int = 5_000


DENSE = Shape("dense", partial(SteadyAgent, file_lines=490, is_padded=False))
PADDED = Shape("padded", partial(SteadyAgent, file_lines=202, is_padded=True))
LIFELIKE = Shape("lifelike", LifelikeAgent, calls_in_100_mb=5_700)
SHAPES = DENSE, PADDED
"""Both come to 20 kB a call, so 5,000 calls are 100 MB."""


def write_transcript(path, calls, shape=PADDED, seed=0):
    """A Claude Code session that reads files, edits what it read and runs tests, with user turns and compactions."""
    agent = shape.agent(seed)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        for number in range(calls):
            agent.step(number)
            file.writelines(as_json(record) + "\n" for record in agent.log.records)
            agent.log.records.clear()
    return path


def write_request_log(path, requests, seed=0):
    """Anthropic requests that each repeat all the earlier messages. Returns the size of the distinct text."""
    texts = Texts(seed)
    messages, distinct = [json.dumps({"role": "user", "content": texts.prose(60)})], 0
    with path.open("w", encoding="utf-8") as file:
        for number in range(requests):
            read, code = tool_use(f"toolu_{number}", "Read", file_path=texts.path()), "\n".join(texts.code(6))
            reply = {"role": "assistant", "content": [{"type": "text", "text": texts.prose(8)}, read]}
            request = f'{{"model":"claude-sonnet-4-6","max_tokens":4096,"messages":[{",".join(messages)}]}}'
            response = json.dumps({"type": "message", "id": f"msg_{number}", **reply})
            file.write(f'{{"request":{{"url":"/v1/messages","body":{request}}},"response":{{"body":{response}}}}}\n')
            result = {"type": "tool_result", "tool_use_id": read["id"], "content": code}
            messages += [json.dumps(reply), json.dumps({"role": "user", "content": [result]})]
            distinct += len(messages[-2]) + len(messages[-1])
    return distinct


class Inputs:
    """A scratch folder whose transcripts are written when they are first asked for."""

    def __init__(self, folder, given=None):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.given = given
        """A transcript that the user named."""

    def transcript(self, calls, shape=PADDED, seed=0):
        path = self.folder / f"{shape.name}-{calls}{f'-{seed}' if seed else ''}.jsonl"
        return path if path.exists() else write_transcript(path, calls, shape, seed)

    def rollout(self, calls):
        path = self.folder / f"rollout-{calls}.jsonl"
        return path if path.exists() else write_rollout(path, calls)
