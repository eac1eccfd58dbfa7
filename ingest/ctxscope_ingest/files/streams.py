"""Opens one file, decompresses it if needed, and reads it as lines of text."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, cast

import zstandard

from ctxscope_ingest.errors import InputError, LimitError
from ctxscope_ingest.files.inspect_archive import JoinedMembers, is_inspect_archive
from ctxscope_ingest.files.text import utf8_lines
from ctxscope_ingest.limits import MAX_BYTES, MAX_BYTES_TEXT

_GZIP, _ZSTD, _ZIP = b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"PK"
_BUFFER = 1 << 18
_DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, zstandard.ZstdError)


@dataclass
class UnpackLimit:
    """Counts the bytes unpacked from a file, or from a whole archive, and refuses it once they pass the limit."""

    name: str
    left: int = MAX_BYTES

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise LimitError(self.name, f"it holds more than the limit of {MAX_BYTES_TEXT} once unpacked; split it.")


@dataclass(eq=False)
class SourceFile:
    name: str
    """A relative path with forward slashes."""
    stored_size: int
    open_stored: Callable[[], IO[bytes]] = field(repr=False)
    allowance: UnpackLimit = field(repr=False)
    is_cut: bool = False
    """Whether the compressed stream ends too early. This is only known once `size` has been read."""
    path: Path | None = None
    """Where it lies, if it is a file on disk."""
    revision: str = ""
    """For a session in a database, a text that changes whenever the session does."""

    @cached_property
    def size(self) -> int:
        """The decompressed size. Measuring it costs a pass, but refuses a huge file before it fills the memory."""
        with self.open() as stream:
            if not self.is_compressed:
                self.allowance.spend(self.stored_size)
                return self.stored_size
            size = 0
            try:
                while chunk := stream.read1(_BUFFER):
                    size += len(chunk)
                    self.allowance.spend(len(chunk))
            except EOFError:
                self.is_cut = True
            return size

    @cached_property
    def is_compressed(self) -> bool:
        with self.open_stored() as stream:
            start = stream.read(4)
            return start.startswith((_GZIP, _ZSTD)) or (start.startswith(_ZIP) and is_inspect_archive(stream))

    @contextmanager
    def open(self, skip: int = 0) -> Iterator[io.BufferedReader]:
        """The decompressed bytes after the first `skip`. Damage that shows as they are read becomes an InputError."""
        try:
            with ExitStack() as stack:
                stream = stack.enter_context(self.open_stored())
                if self.is_compressed:
                    stream = stack.enter_context(_decompressed(stream))
                if skip:
                    stream.seek(skip)
                raw: io.RawIOBase = stream if isinstance(stream, io.FileIO) else _Pieces(stream, self.is_cut)
                yield io.BufferedReader(raw, _BUFFER)
        except _DAMAGE as error:
            cause = error.strerror if isinstance(error, OSError) and error.strerror else f"it is damaged ({error})"
            raise InputError(self.name, f"cannot be read: {cause}.") from error

    def start(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def lines(self) -> Iterator[bytes]:
        if self.size:
            with self.open() as stream:
                yield from utf8_lines(stream)


def _decompressed(stream: IO[bytes]) -> IO[bytes]:
    start = stream.read(2)
    stream.seek(0)
    if start == _ZIP:
        return cast("IO[bytes]", JoinedMembers(stream))
    if start == _GZIP:
        return cast("IO[bytes]", gzip.GzipFile(fileobj=stream))
    return zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)


class _Pieces(io.RawIOBase):
    """Passes on each piece once it is decompressed, so that a cut-off stream still gives what precedes the cut."""

    def __init__(self, stream: IO[bytes], is_cut: bool) -> None:
        self._read = getattr(stream, "read1", stream.read)
        self._is_cut = is_cut

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        try:
            piece = self._read(len(buffer))
        except EOFError:
            if not self._is_cut:
                raise
            return 0
        buffer[: len(piece)] = piece
        return len(piece)
