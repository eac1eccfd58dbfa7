"""Counts each distinct text of a session once."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from ctxscope_ingest.sizing import tokens
from ctxscope_ingest.sizing.counting_process import CountingProcess, take_started

LARGE_INPUT = 16_000_000
"""From this many bytes on, a second process repays the time that it takes to start."""
_BATCH = 1_000_000
_MOST_WAITING = 16
"""Reading then waits for the counts, so that the texts do not pile up."""


class TokenCounter:
    def __init__(self, tokenizer: str, input_bytes: int = 0, known: dict[str, int] | None = None) -> None:
        """`known` holds counts from earlier, and gets the new ones."""
        self._tokenizer, self._is_large = tokenizer, input_bytes >= LARGE_INPUT
        self._counts = {} if known is None else known
        self._batch: dict[str, str] = {}
        """Each text by the name that its count gets."""
        self._batch_size = 0
        self._process = take_started(tokenizer)
        self._waiting: deque[tuple[list[str], Future[list[int]]]] = deque()

    def add(self, text: str, name: str | None = None) -> None:
        """With a `name`, the count is found under that, and the text is not kept."""
        name = name or text
        if name in self._counts:
            return
        self._counts[name], self._batch[name] = 0, text
        self._batch_size += len(text)
        if self._batch_size >= _BATCH:
            if self._is_large and not self._process:
                self._process = CountingProcess(self._tokenizer)
            self._count_batch()
            if len(self._waiting) > _MOST_WAITING:
                self._collect()

    def finish(self, progress: Callable[[float], None] = lambda share: None) -> dict[str, int]:
        """The count of every text that was added."""
        self._count_batch()
        for done in range(left := len(self._waiting)):
            progress(done / left)
            self._collect()
        self.close()
        return self._counts

    def close(self) -> None:
        """Drops the work that has not begun."""
        if self._process:
            self._process.close()

    def _count_batch(self) -> None:
        batch, self._batch, self._batch_size = self._batch, {}, 0
        if self._process and batch:
            self._waiting.append((list(batch), self._process.count(list(batch.values()))))
        else:
            self._counts.update({name: tokens.count(text, self._tokenizer) for name, text in batch.items()})

    def _collect(self) -> None:
        names, counts = self._waiting.popleft()
        self._counts.update(zip(names, counts.result(), strict=True))
