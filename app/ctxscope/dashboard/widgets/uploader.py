"""The place to drop files, a folder or an archive."""

from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ctxscope.dashboard import layout, state
from ctxscope.dashboard.fragments import draw_whole_page
from ctxscope.dashboard.tabs import TABS
from ctxscope_ingest.errors import CtxscopeError
from ctxscope_ingest.files.sources import Upload

_FILES, _FOLDER = "Files or a zip", "A folder"


@dataclass(slots=True)
class _Box:
    batch: int = 0
    """Streamlit's uploader can be emptied only by giving it a new key."""
    waiting: list[Upload] = field(default_factory=list)
    """Files stay here until they are taken or refused, because any click interrupts a long read."""
    refusal: str = ""
    refused_at: int = 0


def render(key: str, take: Callable[[list[Upload]], object]) -> bool:
    """Hands each upload to `take` once, and says whether it took one in this run. Its error is shown here.

    The drop zone is emptied before `take` is called, so it is ready for the next upload whatever becomes of this one.
    """
    box: _Box = st.session_state.setdefault(f"{key}-box", _Box())
    kind = st.segmented_control(
        "What to open",
        (_FILES, _FOLDER),
        default=_FILES,
        required=True,
        key=f"{key}-kind",
        label_visibility="collapsed",
    )
    _receive(box, f"{key}-{kind}-{box.batch}")  # a run that is interrupted early never gets to its callback
    widget = f"{key}-{kind}-{box.batch}"
    with st.container(key=f"dropzone-{key}"):
        st.file_uploader(
            "Transcripts",
            accept_multiple_files="directory" if kind == _FOLDER else True,
            key=widget,
            on_change=_on_upload,
            args=(box, widget),
            label_visibility="collapsed",
        )
    waiting = box.waiting  # an interrupted run may still be at work on the same box
    is_taken = bool(waiting) and _hand_over(box, waiting, take)
    if box.refusal and box.refused_at == state.current().opened:
        with layout.errors_shown():
            raise CtxscopeError(box.refusal)
    return is_taken


def _on_upload(box: _Box, widget: str) -> None:
    _receive(box, widget)
    draw_whole_page()


def _receive(box: _Box, widget: str) -> None:
    if files := [file for file in st.session_state.get(widget) or () if isinstance(file, UploadedFile)]:
        box.waiting = [Upload(file.name, file.getvalue()) for file in files]
        box.batch += 1
        # Streamlit would keep its own copy of every upload until the tab is closed.
        if (run := get_script_run_ctx()) and isinstance(run.uploaded_file_mgr, MemoryUploadedFileManager):
            for file in files:
                run.uploaded_file_mgr.remove_file(run.session_id, file.file_id)


def _hand_over(box: _Box, uploads: list[Upload], take: Callable[[list[Upload]], object]) -> bool:
    refusal = ""
    try:
        take(uploads)
    except CtxscopeError as error:
        refusal = str(error)
    except Exception:
        box.waiting = []
        raise
    box.refusal, box.refused_at = refusal, state.current().opened
    if box.waiting is uploads:
        box.waiting = []
    TABS.note_garbage()
    return not refusal
