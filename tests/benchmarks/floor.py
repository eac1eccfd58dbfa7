"""The least that a profiler must do: parse each line with `json`, and count each message text once with tiktoken.

python floor.py TRANSCRIPT
"""

import json
import sys
from pathlib import Path

from ctxscope_ingest.sizing.tokens import DEFAULT_TOKENIZER, published_pattern, with_pattern


def texts(content):
    if isinstance(content, str):
        yield content
        return
    for block in content:
        if block["type"] == "tool_use":
            yield json.dumps(block["input"])
        elif block["type"] == "tool_result":
            yield from texts(block["content"])
        else:
            yield block.get("text") or block.get("thinking") or ""


def count_tokens(path):
    encode = with_pattern(DEFAULT_TOKENIZER, published_pattern(DEFAULT_TOKENIZER)).encode_ordinary
    total = 0
    with Path(path).open("rb") as lines:
        for line in lines:
            record = json.loads(line)
            record = record.get("data", {}).get("message", record)  # a progress record may wrap a sub-agent's line
            for text in texts(record.get("message", {}).get("content", ())):
                total += len(encode(text))
    return total


if __name__ == "__main__":
    print(count_tokens(sys.argv[1]))
