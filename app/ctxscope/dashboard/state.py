"""What one browser tab is looking at. It survives a change of page and a reload, and some of it is in the URL.

Every page gets its session from `workspace()` or `run()`, and from nowhere else.
"""

from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, Self

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from ctxscope.analysis.run import Run
from ctxscope.dashboard import launch, layout
from ctxscope.dashboard.shared_read import Opened
from ctxscope.dashboard.tabs import TABS, Tab
from ctxscope.privacy.share_safe import ShareSafe
from ctxscope.samples import sample_of
from ctxscope.text import scope
from ctxscope.workspace import Workspace
from ctxscope.workspace.opening import SAMPLE_PREFIX, Reader, reader_of
from ctxscope_ingest.errors import CtxscopeError
from ctxscope_ingest.files.sources import Source
from ctxscope_ingest.following import Follower
from ctxscope_ingest.loading import Catalogue
from ctxscope_ingest.options import ReadOptions

_KEY = "ctxscope"
_TOKEN = "tab"
_LAST_URL = "last-url"


class NoSessionError(CtxscopeError):
    """A page needs a session and none is open. The shell answers with a way to open one."""


@dataclass(frozen=True, eq=False)
class Offer:
    """An input that needs a choice before it opens: several sessions, or a log whose fields must be mapped."""

    sources: tuple[Source, ...]
    catalogue: Catalogue
    mapping: str | None = None


@dataclass(eq=False)
class Following:
    """What the tab knows of changes to the open session's files."""

    follower: Follower
    is_on: bool = False
    has_changed: bool = False
    times_grown: int = 0
    failure: str | None = None
    """Why the latest change could not be read."""
    shared: Opened | None = None
    """The read that the tab shares with others, which is kept for as long as any of them shows it."""


@dataclass(eq=False)
class State(Tab):
    options: ReadOptions
    starting: bool = False
    offer: Offer | None = None
    reader: Reader | None = None
    """What read the open session."""
    sources: tuple[Source, ...] = ()
    """The input in which the open session was found."""
    following: Following | None = None
    """None unless its files are on disk."""
    private: Workspace | None = None
    """The open session, with its private text. Pages use `workspace()`."""
    wrapped: ShareSafe | None = None
    """Its share-safe form, once that has been asked for."""
    share_safe: bool = False
    opened: int = 0
    """Counts the sessions and threads chosen so far, and the flips of the share-safe switch."""
    call: int | None = None
    kept: dict[str, Any] = field(default_factory=dict)
    """What the pages keep for themselves. Unlike Streamlit's session state, it survives a reload."""
    was_forgotten: bool = False
    """The URL named a tab whose state the server no longer has."""
    inherits_assumptions: bool = False
    """The assumed model or window was given for another session, and the user has not confirmed it for this one."""

    @property
    def is_empty(self) -> bool:
        return not (self.private or self.offer or self.kept)

    def copy(self) -> Self:
        """It shares all that was read and worked out, and has choices of its own."""
        kept = {key: _twin(value) if isinstance(value, Workspace) else copy(value) for key, value in self.kept.items()}
        following = self.following and replace(self.following, follower=copy(self.following.follower))
        return replace(self, private=self.private and _twin(self.private), wrapped=None, kept=kept, following=following)

    @property
    def workspace(self) -> Workspace:
        """The open session, as it may be shown."""
        if self.private is None:
            raise NoSessionError("No session is open.")
        if not self.share_safe:
            return self.private
        self.wrapped = self.wrapped or ShareSafe(self.private)
        return self.wrapped

    def reveal(self, label: str) -> str:
        """The name behind a share-safe label, to keep or to read with and never to show."""
        return self.wrapped.labels.reveal(label) if self.wrapped and self.share_safe else label


def _twin(original: Workspace) -> Workspace:
    twin = copy(original)
    twin.choices = copy(original.choices)
    return twin


def _arrive() -> State:
    """The state of a new connection: that of the tab which the URL names, or else a fresh one."""
    context, token = get_script_run_ctx(), st.query_params.get(_TOKEN, "")
    connection = context.session_id if context else ""
    state = TABS.resume(token, connection, lambda other: runtime.get_instance().is_active_session(other))
    if not isinstance(state, State):
        state = State(launch.ARGUMENTS.options, was_forgotten=bool(token) and "sample" not in st.query_params)
        TABS.add(state, connection)
    state.starting = True
    state.share_safe |= "safe" in st.query_params
    return state


def current() -> State:
    if _KEY not in st.session_state:
        st.session_state[_KEY] = _arrive()
    state: State = st.session_state[_KEY]
    return state


def is_starting() -> bool:
    """True until a new tab has opened what it was asked to. A click interrupts a long read, which must begin again."""
    return _KEY not in st.session_state or current().starting


def workspace() -> Workspace:
    return current().workspace


def run() -> Run:
    """The open recording, with the chosen thread first."""
    return workspace().recording


def widget_key(name: str) -> str:
    """A key under which a widget starts afresh with each session and thread."""
    return f"{name}-{current().opened}"


def chosen_call(default: int) -> int:
    """The call that the user picked, within the chosen thread's range."""
    return min(max(current().call or default, 1), len(run().session.main.calls))


def choose_call(number: int) -> None:
    current().call = number


def choose_thread(thread_id: str | None) -> None:
    """None is every thread, as in the commands. So is the main thread, if there is only one conversation."""
    state = current()
    whole = state.workspace.whole.session
    if thread_id == whole.main.id and len(scope.conversations(whole)) < 2:
        thread_id = None
    state.workspace.thread, state.call = thread_id, None
    state.opened += 1


def read(reader: Reader, mapping: str | None = None, context: str | None = None) -> Workspace:
    """Reads with a progress bar, under this tab's options."""
    with layout.progress() as report:
        options = current().options
        return Workspace.open(
            reader, replace(options, mapping=mapping, context=context or options.context, progress=report)
        )


def open_session(reader: Reader, mapping: str | None = None, *, keep_choices: bool = False) -> None:
    """Opens what the reader gives. A failure leaves the open session as it is."""
    state = current()
    earlier = state.private
    opened = read(reader, mapping, earlier.options.context if earlier and keep_choices else None)
    if earlier and keep_choices:
        thread = earlier.thread if earlier.thread in opened.whole.session.threads_by_id else None
        opened.choices = replace(earlier.choices, thread=thread)
    else:
        state.sources, state.call = (), None
        state.inherits_assumptions = earlier is not None
    state.private, state.wrapped, state.reader, state.following = opened, None, reader, None
    state.opened += 1
    state.was_forgotten &= state.starting
    if earlier:
        TABS.note_garbage()


def open_shared(opened: Opened) -> None:
    """For a tab that has no session yet."""
    state = current()
    state.private, state.reader = _twin(opened.workspace), opened.files
    state.following = Following(copy(opened.follower), shared=opened)
    state.opened += 1


def open_sample(name: str) -> None:
    open_session(reader_of(SAMPLE_PREFIX + name))


def change_options(options: ReadOptions) -> None:
    """Keeps the thread, call, scenario and pins."""
    state = current()
    if state.private:
        own = state.private.options
        with layout.progress() as report:
            state.private.reload(replace(options, mapping=own.mapping, context=own.context, progress=report))
    state.options, state.wrapped, state.inherits_assumptions = options, None, False


def use_context_table(table: str | None) -> None:
    """Reads the open session again with this `/context` table. The next session that is opened does not get it."""
    state = current()
    if state.private:
        with layout.progress() as report:
            state.private.reload(replace(state.private.options, context=table, progress=report))
    state.wrapped = None


def read_url() -> None:
    """Takes up what a link asks for. A thread or call that the session lacks is ignored."""
    state, query = current(), st.query_params
    shown = state.private and sample_of(state.private.whole.session)
    if (sample := query.get("sample")) and not (shown and shown.name == sample):
        open_sample(sample)
    if not state.private:
        return
    if query.get("thread") in state.workspace.whole.session.threads_by_id:
        choose_thread(query["thread"])
    call = query.get("call", "")
    state.call = int(call) if call.isdecimal() and len(call) < 10 else None
    state.private.specs = query.get_all("s") or state.private.specs


def write_url() -> None:
    """Pins stay out of it, being transcript text. So does a scenario with labels, which only this tab can read."""
    state = current()
    wanted = {"sample": [], "thread": [], "call": [], "s": [], "safe": ["1"] if state.share_safe else []}
    wanted[_TOKEN] = [] if state.is_empty else [state.token]
    if state.private:
        shown, sample = state.workspace, sample_of(state.private.whole.session)
        wanted |= {
            "sample": [sample.name] if sample else [],
            "thread": [shown.thread] if shown.thread else [],
            "call": [str(state.call)] if state.call else [],
            "s": list(shown.specs) if shown.specs == state.private.specs else [],
        }
    present = {name: st.query_params.get_all(name) for name in st.query_params}
    merged = {name: values for name, values in (present | wanted).items() if values}
    # `present` is from when the browser asked, and what an earlier run wrote may have reached it since.
    if merged != present or merged != st.session_state.get(_LAST_URL, merged):
        st.query_params.from_dict(merged)
    st.session_state[_LAST_URL] = merged
