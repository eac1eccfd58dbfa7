"""A second Python process that counts tokens while this one reads.

A thread would gain little: loading the vocabulary holds the interpreter's lock, and so does the end of every count.
"""

import marshal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ctxscope_ingest.sizing import tokens


class CountingProcess:
    """It loads the vocabulary at once, and ends when it is closed or when this process does."""

    def __init__(self, tokenizer: str) -> None:
        self._tokenizer = tokenizer
        self._child: subprocess.Popen[bytes] | None = None
        with suppress(OSError):
            # -P keeps the user's current folder off the import path.
            command, pipe = [sys.executable, "-P", "-m", __name__, tokenizer], subprocess.PIPE
            self._child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)

    def count(self, texts: list[str]) -> list[int]:
        """If the other process could not start or was ended, this one does the counting."""
        if (child := self._child) and child.stdin and child.stdout:
            try:
                marshal.dump(marshal.dumps(texts), child.stdin)
                child.stdin.flush()
                return list(marshal.load(child.stdout))
            except (OSError, EOFError, ValueError, TypeError):
                self.close()
        return [tokens.count(text, self._tokenizer) for text in texts]

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(OSError), child:
                child.kill()


_waiting: dict[str, CountingProcess] = {}


@contextmanager
def started_early(tokenizer: str) -> Iterator[None]:
    """Gives the next read in this block a process that has loaded the vocabulary while this one was importing."""
    process = _waiting[tokenizer] = CountingProcess(tokenizer)
    try:
        yield
    finally:
        if _waiting.get(tokenizer) is process:
            _waiting.pop(tokenizer).close()


def take_started(tokenizer: str) -> CountingProcess | None:
    return _waiting.pop(tokenizer, None)


def _serve(tokenizer: str) -> None:
    tokens.encoding(tokenizer)
    while True:
        texts = marshal.loads(marshal.load(sys.stdin.buffer))
        marshal.dump([tokens.count(text, tokenizer) for text in texts], sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    with suppress(EOFError):
        _serve(sys.argv[1])
