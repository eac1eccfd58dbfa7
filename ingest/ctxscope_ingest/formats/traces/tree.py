"""Picks the model calls out of a tree of spans, and finds which agent made each."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from ctxscope_ingest.files.documents import Document
from ctxscope_ingest.model import NO_TIME
from ctxscope_ingest.reading.draft import SessionDraft
from ctxscope_ingest.reading.exchanges import LoggedExchange, Request, RequestStore, write_threads
from ctxscope_ingest.reading.fields import Json

SpanKind = Literal["agent", "tool", "other"]

_MAX_DEPTH = 100


@dataclass(frozen=True, slots=True)
class LoggedInput:
    """A span's input count, which some instrumentation writes without the cached tokens."""

    instrumentation: str
    tokens: int
    shows_cache_omitted: bool


@dataclass(slots=True, eq=False)
class TraceSpan:
    trace: str
    id: str
    parent: str
    name: str
    start: datetime | None
    kind: SpanKind = "other"
    result: Json | None = None
    """What a tool returned, as a message."""
    logged_input: LoggedInput | None = None


def read_trace(
    noun: str,
    find: Callable[[Json], Iterable[Json]],
    parse: Callable[[Json, SessionDraft], tuple[TraceSpan, LoggedExchange | None]],
    documents: list[Document],
    draft: SessionDraft,
) -> None:
    """`find` lists the spans in a record, `parse` reads one of them, and `noun` is what the format calls a span."""
    tree = _SpanTree(draft)
    for record in (record for document in documents for record in document.records(draft)):
        if not (spans := list(find(record))):
            draft.warn(f"skipped a record that holds no {noun}")
        for fields in spans:
            tree.add(*parse(fields, draft))
    tree.write()


class _SpanTree:
    def __init__(self, draft: SessionDraft) -> None:
        self._draft = draft
        self._store = RequestStore(draft)
        self._spans: dict[tuple[str, str], TraceSpan] = {}
        self._requests: dict[TraceSpan, Request] = {}
        self._latest: dict[tuple[TraceSpan | str, int], Request] = {}
        """The latest call at each depth of nesting, within each span and each whole trace."""

    def add(self, span: TraceSpan, exchange: LoggedExchange | None) -> None:
        """`exchange` is what the span shows of a model call. A span that is exported twice counts once."""
        if self._spans.setdefault((span.trace, span.id or str(len(self._spans))), span) is span and exchange:
            if exchange.reply:
                exchange.reply.time = span.start
            self._requests[span] = self._store.add(exchange)

    def write(self) -> None:
        self._add_omitted_cache()
        calls = self._innermost()
        results: dict[str, list[Json]] = defaultdict(list)
        requests = []
        for span in sorted(self._spans.values(), key=lambda span: span.start or NO_TIME):
            if span.result:
                results[self._scope(span)].append(span.result)
            elif request := calls.get(span):
                request.exchange.scope = scope = self._scope(span)
                self._fill_in(request, results.pop(scope, []))
                request.started_by = self._caller(span, request)
                requests.append(request)
        write_threads(requests, self._draft)

    def _add_omitted_cache(self) -> None:
        """If one span shows that its input count leaves the cache out, so do all that the same library wrote."""
        logged = [
            (span.logged_input, each.exchange.reply) for span, each in self._requests.items() if span.logged_input
        ]
        omitting = {count.instrumentation for count, _ in logged if count.shows_cache_omitted}
        for count, reply in logged:
            if reply and reply.usage and count.instrumentation in omitting:
                # LiteLLM leaves out only the writes.
                included = reply.usage.cache_read if "litellm" in count.instrumentation.lower() else 0
                uncached = count.tokens - included if count.tokens >= included else count.tokens
                reply.usage = replace(reply.usage, uncached=uncached)

    def _ancestors(self, span: TraceSpan) -> list[TraceSpan]:
        """Lists the spans that enclose this one, innermost first."""
        ancestors: list[TraceSpan] = []
        while len(ancestors) < _MAX_DEPTH and (parent := self._spans.get((span.trace, span.parent))):
            ancestors.append(span := parent)
        return ancestors

    def _innermost(self) -> dict[TraceSpan, Request]:
        """Drops the spans that only wrap other calls and repeat their usage, but keeps content that only they hold."""
        measured = {span for span, request in self._requests.items() if request.usage}
        inner: Counter[TraceSpan] = Counter()
        wrappers: set[TraceSpan] = set()
        for span in self._requests:
            ancestors = self._ancestors(span)
            inner.update(ancestors)
            wrappers.update(each for each in ancestors if span in measured or each not in measured or inner[each] > 1)
        calls = {span: request for span, request in self._requests.items() if span not in wrappers}
        for span, request in self._requests.items():
            outer = next((each for each in self._ancestors(span) if each in self._requests), None)
            if span in calls and outer in calls:
                calls[outer] = _with_content(calls[outer], calls.pop(span))
            elif span in calls and outer and inner[outer] == 1:
                calls[span] = _with_content(request, self._requests[outer])
        return calls

    def _scope(self, span: TraceSpan) -> str:
        """Names the agent that the span belongs to."""
        enclosing = (
            each.name if each.kind == "agent" else each.id for each in self._ancestors(span) if each.kind != "other"
        )
        return "/".join([span.trace, *enclosing, "."])

    def _fill_in(self, request: Request, results: list[Json]) -> None:
        """If a call's input was not captured, rebuilds it from its agent's last call and the later tool results."""
        if not request.length and not request.lead:
            self._draft.at(request.file, request.line)
            self._draft.warn(
                "the trace does not hold this call's input; it was taken to continue the agent's last call"
            )
            request.exchange.continues = request.exchange.scope
            request.shared = self._store.read(results, begun=True)
            request.length = len(request.shared)

    def _caller(self, span: TraceSpan, request: Request) -> Request | None:
        """Finds what started a call inside a tool or nested agent: the nearest earlier call that is less nested."""
        ancestors = self._ancestors(span)
        depth = sum(each.kind != "other" for each in ancestors)
        places: list[TraceSpan | str] = [*ancestors, span.trace]
        # A call outside any agent, such as a guardrail's, is no parent of an agent that merely runs after it.
        shallowest = 0 if any(each.kind == "tool" for each in ancestors) else 1
        callers = (self._latest.get((place, outer)) for place in places for outer in reversed(range(shallowest, depth)))
        caller = next(filter(None, callers), None)
        self._latest.update(((place, depth), request) for place in places)
        return caller


def _with_content(request: Request, other: Request) -> Request:
    if request.length:
        return request
    return replace(other, exchange=request.exchange, reply=request.reply or other.reply)
