"""A second Python process that counts tokens while this one reads.

A thread would gain little: loading the vocabulary holds the interpreter's lock, and so does the end of every count.
"""

import marshal
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import IO, Any

from ctxscope_ingest.sizing import tokens

_READY = b"ctxscope is ready to count\n"
"""Whatever comes before this line is no answer, such as what a `sitecustomize.py` prints."""


class CountingProcess:
    """It loads the vocabulary at once, and ends when it is closed or when this process does."""

    def __init__(self, tokenizer: str) -> None:
        self._tokenizer = tokenizer
        # With a thread for each direction, the other process has its next batch as soon as it is done with one.
        self._sender, self._receiver = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._is_ready = False
        self._child: subprocess.Popen[bytes] | None = None
        with suppress(OSError):
            # -P keeps the user's current folder off the import path.
            command, pipe = [sys.executable, "-P", "-m", __name__, tokenizer], subprocess.PIPE
            self._child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)

    def count(self, texts: list[str]) -> Future[list[int]]:
        self._sender.submit(self._send, texts)
        return self._receiver.submit(self._receive, texts)

    def close(self) -> None:
        """Drops the work that is not done."""
        self._receiver.shutdown(wait=False, cancel_futures=True)
        if child := self._child:
            child.kill()
        self._sender.shutdown(cancel_futures=True)
        self._receiver.shutdown()
        if child:
            with suppress(OSError), child:  # closes the pipes, and waits for its end
                self._child = None

    def _send(self, texts: list[str]) -> None:
        if self._child and self._child.stdin:
            try:
                _write(texts, self._child.stdin)
            except BaseException:
                self._child.kill()  # or the receiver would wait for ever
                raise

    def _receive(self, texts: list[str]) -> list[int]:
        """If the other process could not start or was ended, this one does the counting."""
        if self._child and self._child.stdout and self._child.poll() is None:
            try:
                self._is_ready = self._is_ready or _READY in self._child.stdout  # reads up to that line
                return list(_read(self._child.stdout))
            except (OSError, EOFError, ValueError, TypeError):
                self._child.kill()
                self._child.wait()
        return [tokens.count(text, self._tokenizer) for text in texts]


_waiting: dict[str, CountingProcess] = {}


def start_early(tokenizer: str) -> None:
    """Gives the next read a process that has loaded the vocabulary while this one was still importing."""
    _waiting[tokenizer] = CountingProcess(tokenizer)


def end_unused() -> None:
    for tokenizer in list(_waiting):
        if process := take_started(tokenizer):
            process.close()


@contextmanager
def started_early(tokenizer: str) -> Iterator[None]:
    start_early(tokenizer)
    try:
        yield
    finally:
        end_unused()


def take_started(tokenizer: str) -> CountingProcess | None:
    return _waiting.pop(tokenizer, None)


def _write(items: list[str] | list[int], pipe: IO[bytes]) -> None:
    """Packed twice, so that the other side takes it from the pipe in one read."""
    marshal.dump(marshal.dumps(items), pipe)
    pipe.flush()


def _read(pipe: IO[bytes]) -> Any:
    return marshal.loads(marshal.load(pipe))


def _serve(tokenizer: str) -> None:
    tokens.encoding(tokenizer)
    sys.stdout.flush()
    answers = sys.stdout.buffer
    answers.write(b"\n" + _READY)
    while True:
        _write([tokens.count(text, tokenizer) for text in _read(sys.stdin.buffer)], answers)


if __name__ == "__main__":
    with suppress(EOFError):
        _serve(sys.argv[1])
