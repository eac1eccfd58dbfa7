"""Follows a session that an agent is still writing.

    follower = Follower(path)
    session = follower.read()
    ...
    if follower.has_changed():
        session = follower.read()

Every read gives what `load` would give at that moment, apart from the numbers that serve as ids, and leaves the earlier
sessions as they are. For every format it counts only the new text. For Claude Code and Codex it also parses only the
new lines, and writes and sizes only the last calls of each thread, unless a new line changes an earlier one.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import copy
from pathlib import Path

from ctxscope_ingest import loading
from ctxscope_ingest.errors import CtxscopeError, InputError
from ctxscope_ingest.files.documents import Document
from ctxscope_ingest.files.resuming import stamp_of
from ctxscope_ingest.files.sources import Source, Upload, is_in_database
from ctxscope_ingest.loading import Candidate, Catalogue
from ctxscope_ingest.model import Session
from ctxscope_ingest.options import PathLike, ReadOptions
from ctxscope_ingest.reading.carryover import Carryover
from ctxscope_ingest.session_files import SessionFiles
from ctxscope_ingest.sizing.reconciling import StaleSizesError

Finder = Callable[[Sequence[Source], ReadOptions], Catalogue]
Stamps = dict[Path, tuple[int, ...] | None]
"""For each path, figures that change whenever the file does. None if it is absent."""


def can_follow(sources: Sequence[Source]) -> bool:
    """An upload and a pipe cannot be read a second time."""
    paths = [_on_disk(source) for source in sources if not isinstance(source, Upload)]
    return len(paths) == len(sources) > 0 and all(path.is_file() or path.is_dir() for path in paths)


class Follower:
    """Follows all that the paths hold or, given `only`, the session that was found among them and is about to be read.

    A copy of it shares what has been parsed, and tells for itself whether the files have changed.
    """

    def __init__(
        self,
        paths: PathLike | Sequence[PathLike],
        options: ReadOptions = loading.DEFAULT_OPTIONS,
        only: SessionFiles | None = None,
        find: Finder = loading.find_sessions,
    ) -> None:
        self._paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        self._options, self._find = options, find
        self.files = only
        """With `only`, the files of that session at the latest read."""
        self._read = _Files([only.candidate] if only else [])
        self._searched: set[tuple[Path, str]] = set()
        self._nearby: Stamps | None = None
        self._has_other_files = False
        self._carried: dict[str, Carryover] = {}
        """At most one, under the options that it depends on."""
        self._lock = threading.Lock()
        if only and len(only.catalogue.sessions) > 1:
            self._narrow(only.candidate)

    def has_changed(self) -> bool:
        """Whether a file of the session was written, added or deleted since the latest read. It is cheap to ask."""
        if self._read.stamps != stamps_of(self._read.stamps):
            return True
        if (nearby := self._nearby_stamps()) != self._nearby:
            # Something beside the session changed, which may be a new sub-agent's file or another session.
            try:
                self._has_other_files = _Files(self._found()[0]).members != self._read.members
            except CtxscopeError:
                return True
            self._nearby = nearby
        return self._has_other_files

    def read(self, options: ReadOptions | None = None, *, keep: bool = True) -> Session:
        """The session as it is now. With `keep=False` nothing is held for the next read.

        Raises InputError if it is deleted or unreadable. `has_changed` then tells when to try again.
        """
        self._options = options = options or self._options
        nearby, tried = self._nearby_stamps(), copy(self._read)
        tried.stamps = stamps_of(tried.stamps)
        try:
            session = self._read_files(options, keep=keep)
        except CtxscopeError:
            self._read, self._nearby, self._has_other_files = tried, nearby, False
            raise
        self._nearby, self._has_other_files = nearby, False
        return session

    def _read_files(self, options: ReadOptions, *, keep: bool) -> Session:
        candidates, catalogue = self._found()
        files, made_under = _Files(candidates), repr((options.tokenizer, options.tool_kinds))
        with self._lock:
            # It is taken out, so that a read which fails or is interrupted leaves nothing half updated.
            carryover = self._carried.pop(made_under, None)
            self._carried.clear()
            if carryover is None or not files.has_grown_from(self._read):
                carryover = Carryover()
            session = None
            while session is None:
                with suppress(StaleSizesError):
                    session = loading.read(candidates, options, catalogue, carryover if keep else None)
            if keep:
                self._carried[made_under] = carryover
        files.add_side_files()
        self._read, self.files = files, self.files and SessionFiles(candidates[0], catalogue)
        return session

    def release(self) -> None:
        """Frees what was parsed. `has_changed` goes on working."""
        self._carried = {}

    def _found(self) -> tuple[list[Candidate], Catalogue]:
        try:
            catalogue = self._find(self._paths, self._options)
        except OSError as error:  # a file went while its folder was being listed
            raise InputError(str(error.filename), f"cannot be opened: {error.strerror}.") from error
        candidates = _same_session(self.files, catalogue) if self.files else loading.of_one_format(catalogue)
        bundles = {document.bundle for document in _documents(candidates)}
        self._searched = {(each.folder, pattern) for each in bundles if each.folder for pattern in each.searched}
        return candidates, catalogue

    def _narrow(self, own: Candidate) -> None:
        """A folder of many sessions is slow to search. If the session's first file leads to the rest, that will do."""
        first = next(document.file.path for document in own.documents if document.name == own.name)
        alone = self._find([first], self._options).sessions if first else []
        if first and len(alone) == 1 and set(map(_place, alone[0].documents)) >= set(map(_place, own.documents)):
            self._paths = [first]

    def _nearby_stamps(self) -> Stamps:
        """Covers every file that could become a part of the session."""
        paths = [*map(_on_disk, self._paths)]
        paths += [near for path in paths for near in (Path(f"{path}-wal"), *path.rglob("*"))]
        paths += [path for folder, pattern in self._searched for path in folder.glob(pattern)]
        return stamps_of(paths)


class _Files:
    """A session's files as they were just before it was read."""

    def __init__(self, candidates: list[Candidate]) -> None:
        documents = _documents(candidates)
        self.stamps = stamps_of(document.file.path for document in documents if document.file.path)
        self.members = {
            (_place(each), each.file.path is None and (each.file.stored_size, each.file.revision)) for each in documents
        }
        """A part of an archive or a database has no stamp, so its size and revision stand for one."""
        self._sizes = {document.name: document.file.stored_size for document in documents}
        self._looked_up = {bundle: set(bundle.looked_up) for bundle in {each.bundle for each in documents}}

    def add_side_files(self) -> None:
        """Adds those that the reader has asked for since, such as the one that holds a sub-agent's title."""
        for bundle, earlier in self._looked_up.items():
            for name in bundle.looked_up - earlier:
                path = bundle.files[name].path if name in bundle.files else bundle.folder and bundle.folder / name
                self.stamps = stamps_of([path] if path else []) | self.stamps

    def has_grown_from(self, earlier: _Files) -> bool:
        return all(self._sizes.get(name, -1) >= size for name, size in earlier._sizes.items())


def _same_session(earlier: SessionFiles, catalogue: Catalogue) -> list[Candidate]:
    own = earlier.candidate
    first = next(_place(document) for document in own.documents if document.name == own.name)
    if same := [each for each in catalogue.sessions if first in map(_place, each.documents)]:
        return same[:1]
    if not catalogue.sessions:
        raise catalogue.error()
    raise InputError(own.name, "it was deleted, or is no longer a transcript.")


def _documents(candidates: list[Candidate]) -> list[Document]:
    return [document for candidate in candidates for document in candidate.documents]


def _place(document: Document) -> str:
    return os.path.realpath(document.file.path) if document.file.path else document.name


def _on_disk(source: PathLike) -> Path:
    path = Path(source).expanduser()
    return path.parent if is_in_database(source) else path


def stamps_of(paths: Iterable[Path]) -> Stamps:
    stamps: Stamps = {}
    for path in paths:
        try:
            stamps[path] = stamp_of(path.stat())
        except OSError:
            stamps[path] = None
    return stamps
