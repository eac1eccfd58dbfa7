"""One read of the session that the command line names. It starts with the server, and all tabs share it.

The thread that reads touches nothing that a page uses until it has ended. Each tab then gets choices of its own.
"""

import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, replace

from ctxscope.workspace import Workspace
from ctxscope.workspace.following import follower_of
from ctxscope.workspace.inputs import find_with_mapping
from ctxscope_ingest.errors import CtxscopeError
from ctxscope_ingest.following import Follower, can_follow
from ctxscope_ingest.options import Progress, ReadOptions
from ctxscope_ingest.session_files import SessionFiles

_REPORT_SECONDS = 0.2


@dataclass(frozen=True, eq=False)
class Opened:
    workspace: Workspace
    files: SessionFiles
    follower: Follower


class SharedRead:
    def __init__(self, paths: tuple[str, ...], options: ReadOptions) -> None:
        self._asked = paths, options
        self._progress = 0.0, "Reading"
        self._failure: str | None = None
        self._unclaimed: Opened | None = None
        self._claimed: Callable[[], Opened | None] | None = None
        self._thread = threading.Thread(target=self._read, args=(paths, options), daemon=True)
        self._thread.start()

    def _read(self, paths: tuple[str, ...], options: ReadOptions) -> None:
        # After a failure a tab reads for itself, and so shows the error as it would for any other input.
        try:
            self._unclaimed = _open(paths, options, lambda *progress: setattr(self, "_progress", progress))
        except Exception as error:
            self._failure = str(error) if isinstance(error, CtxscopeError) else None

    def wait_for_failure(self) -> str | None:
        """Once the read has ended, what is wrong with the input, if anything."""
        self._thread.join()
        return self._failure

    def wait(self, report: Progress) -> Opened | None:
        """None unless the paths hold one session. From here on it is kept only while a tab holds it."""
        while self._thread.is_alive():
            report(*self._progress)
            self._thread.join(_REPORT_SECONDS)
        if opened := self._unclaimed:
            self._claimed, self._unclaimed = weakref.ref(opened), None
        return self._claimed() if self._claimed else None

    def is_current(self, paths: tuple[str, ...], options: ReadOptions) -> bool:
        opened = self._unclaimed or (self._claimed() if self._claimed else None)
        is_outdated = opened.follower.has_changed() if opened else self._claimed is not None
        return self._asked == (paths, options) and not is_outdated


def _open(paths: tuple[str, ...], options: ReadOptions, report: Progress) -> Opened | None:
    if not can_follow(paths):
        return None  # a sample is quick to read, and a pipe could not be read again after a failure
    catalogue, mapping = find_with_mapping(paths, options)
    if catalogue.rejected and not catalogue.sessions and not catalogue.unknown:
        raise catalogue.error()
    if len(catalogue.sessions) != 1:
        return None
    files, options = SessionFiles(catalogue.sessions[0], catalogue), replace(options, mapping=mapping)
    follower = follower_of(files, paths, options)
    workspace = Workspace.open(files, replace(options, progress=report))
    _ = workspace.recording.bill, workspace.recording.session.main.category_totals  # every page needs them
    return Opened(workspace, files, follower) if follower else None


_latest: SharedRead | None = None
_lock = threading.Lock()


def begin(paths: tuple[str, ...], options: ReadOptions) -> SharedRead:
    """The read that is under way or done, or a new one if the files have changed or no tab shows them any more."""
    global _latest
    with _lock:
        if not (_latest and _latest.is_current(paths, options)):
            _latest = SharedRead(paths, options)
        return _latest
