"""Replaces the history with a summary, as a harness's compaction does."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import dropwhile
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field

from ctxscope.harnesses import PROFILES, profile_for
from ctxscope.harnesses.common.plan import Plan, Returning
from ctxscope.harnesses.common.profile import DEFAULT_KEEP, Situation
from ctxscope.harnesses.common.recall import Recall
from ctxscope.replay.parameters import Calls, Count, Pattern, Size, WindowSize, format_size
from ctxscope.replay.path_rules import PathRules
from ctxscope.replay.remarks import bound_thinking
from ctxscope.replay.strategy import Measures, Policy, PreparedRecording, ReplayWindow, SearchRange, Strategy
from ctxscope_ingest.model import Block, Call, Category, Event, Session, Thread

if TYPE_CHECKING:
    ProfileName = str
else:
    ProfileName = Literal[tuple(PROFILES)]

_DEFAULT_TRIGGER = 100_000
_LEAST_FREED = 0.2  # below this share a low trigger would compact at every call


class Compact(Strategy):
    """One more call writes a summary that replaces the history, then the profile's re-injection follows."""

    name = "compact"
    title = "Compact"
    compacts = True
    inserts_calls = True
    replaces_history = True
    featured = ("trigger", "profile")
    list_order = 40
    search_order = 70

    trigger: WindowSize | None = Field(
        None, ge=1, title="Trigger", description="The window size that sets it off. Default: 100k, or none with `at`."
    )
    at: Calls = Field((), title="Before calls", description="Calls of the main thread to compact just before.")
    profile: ProfileName | None = Field(
        None, title="Profile", description="Whose compaction to follow. Default: the session's own harness."
    )
    summary: Size | None = Field(
        None, ge=1, title="Summary size", description="Tokens in a summary that has no text. Default: estimated."
    )
    keep: Count | None = Field(
        None, ge=1, title="Keep (messages)", description="Messages that the langchain profile keeps. Default: 20."
    )
    pattern: Pattern | None = Field(
        None,
        title="Summary holds lines matching",
        description="Makes the summary of the matching lines, so it can be checked.",
    )
    when: Literal["call", "turn"] = Field(
        "call", title="When", description="Past the trigger: before the next call, or before the user's next message."
    )

    @property
    def threshold(self) -> int | None:
        return self.trigger or (None if self.at else _DEFAULT_TRIGGER)

    @classmethod
    def suggested(cls, measures: Measures) -> Self:
        return cls(trigger=measures.threshold(0.6))

    def standard_scenarios(self, measures: Measures) -> dict[str, Self]:
        return {f"Compact at {format_size(measures.threshold(0.6))}": self}

    @classmethod
    def search_values(cls, within: SearchRange) -> Iterator[Self]:
        return (cls(trigger=trigger) for trigger in within.fine_thresholds)

    def values(self, session: Session | None = None) -> dict[str, Any]:
        profile = profile_for(session, self.profile).name if session else self.profile
        return dict(self, trigger=self.threshold, profile=profile)

    @property
    def label(self) -> str:
        if self.threshold:
            size = format_size(self.threshold)
            return f"Compact between turns past {size}" if self.when == "turn" else f"Compact at {size}"
        return f"Compact before call {self.at[0]:,}" if len(self.at) == 1 else f"Compact {len(self.at)} times"

    def unused(self, session: Session) -> set[str]:
        is_used = {"keep": profile_for(session, self.profile).is_middleware, "summary": not self.pattern}
        is_used["when"] = self.threshold is not None
        return {name for name, used in is_used.items() if not used}

    def start(self, window: ReplayWindow) -> Policy:
        return _Compacting(self, window)

    def why_idle(self, recorded: PreparedRecording) -> str:
        recording = recorded.session
        if self.threshold is None:
            return f"`at` names no call with a conversation before it (the calls are 1 to {len(recording.main.calls)})"
        if self.when == "turn":
            return f"the user sends no message while the window is well over {self.threshold:,} tokens"
        if profile_for(recording, self.profile).is_middleware:
            return f"a window of {self.threshold:,} tokens never holds more than {self.keep or DEFAULT_KEEP} messages"
        return f"whenever the window exceeds {self.threshold:,} tokens, a compaction would free under a fifth of it"

    def caveats(self, recorded: PreparedRecording) -> list[str]:
        recording, said = recorded.session, []
        if late := [number for number in self.at if number > len(recording.main.calls)]:
            said.append(f"compact: there is no call {late[0]}; the calls are 1 to {len(recording.main.calls)}.")
        if self.keep and not profile_for(recording, self.profile).is_middleware:
            said.append("compact: `keep` applies only with profile=langchain.")
        if profile_for(recording, self.profile).is_middleware:
            said += bound_thinking(recording, self.name)  # the kept messages now follow a summary
        return said


class _Compacting(Policy):
    def __init__(self, rule: Compact, window: ReplayWindow) -> None:
        self._rule, self._window = rule, window
        recording = window.recorded.session
        self._profile = profile_for(recording, rule.profile)
        self._at = rule.at if window.thread.id == recording.main.id else ()
        self._recall = Recall()
        self._rules = PathRules()
        self._places: dict[Block, None] = {}
        self._worthwhile_from = 0.0
        self._unsent: list[Block] = []
        """What has entered since the last call."""

    def entered(self, block: Block) -> None:
        self._places[block] = None
        self._unsent.append(block)
        self._recall.note(block)
        if self._profile.reloads_rules:
            self._rules.note(block)

    def left(self, block: Block) -> None:
        self._places.pop(block, None)

    def before_call(self, call: Call) -> None:
        window = self._window
        for rule, event in self._rules.take_due():
            window.add(window.copy(rule, event))
        # A named call may have moved to a sub-agent, and the next one that stayed then stands for it.
        reached = bisect_right(self._at, call.number)
        is_named, self._at = reached > 0, self._at[reached:]
        if is_named or (self._is_over(call) and (self._rule.when == "call" or self._new_message())):
            self._consider(call, is_named)
        self._unsent.clear()

    def _new_message(self) -> list[Block]:
        """What the user has sent since the last call, and what came with it."""
        since = dropwhile(lambda block: block.role != "user" or block.category == "summary", self._unsent)
        return [block for block in since if block.role in ("user", "harness")]

    def _consider(self, call: Call, is_named: bool) -> None:
        window = self._window
        sizes = {held: window.sizes[held.id] for held in map(window.held, self._places) if held}
        version, keep = window.recorded.session.agent_version, self._rule.keep or DEFAULT_KEEP
        situation = Situation(sizes, self._recall, window.thread.scale, version, keep, self._rule.threshold)
        plan = self._profile.plan(situation)
        if self._rule.when == "turn":  # the user compacts first, and then sends the message
            plan.kept |= {held: sizes[held] for held in map(window.held, self._new_message()) if held}
        covered = [block for block in sizes if not plan.stays(block)]
        if all(block.role == "startup" for block in covered):
            return
        size = self._rule.summary or plan.summary
        summary = window.digest("summary", "Compaction summary", covered, size, self._rule.pattern)
        plan.summary = summary.tokens
        worthwhile_from = plan.after / (1 - _LEAST_FREED)
        if is_named or self._profile.is_middleware or window.size >= worthwhile_from:
            self._compact(call, plan, covered, summary)
            self._remark_if_still_over()
        else:
            self._worthwhile_from = worthwhile_from

    def _remark_if_still_over(self) -> None:
        threshold = self._rule.threshold
        if threshold and self._window.size > threshold and not self._profile.is_middleware:
            self._window.replay.remarks.append(
                f"compact: a compaction leaves more than the trigger of {threshold:,} tokens. The replay then waits "
                f"until another frees a fifth of the window, but a real agent may compact at every {self._rule.when}."
            )

    def _is_over(self, call: Call) -> bool:
        threshold, size = self._rule.threshold, self._window.size
        if threshold is None:
            return False
        if self._profile.is_middleware:
            return size + self._misjudged(call) >= threshold
        return size + self._misjudged(call) > threshold and size >= self._worthwhile_from

    def _misjudged(self, call: Call) -> float:
        """How far the harness's count is off. It knows the last reply's usage, and guesses at what has come since."""
        window, guess = self._window, self._profile.guessed_size
        if guess is None or not window.calls:
            return 0
        unsent = (window.held(block) for block in self._unsent if block.role in ("tool_result", "user", "harness"))
        return sum(
            guess(held.text, call.model) - window.sizes[held.id]
            for held in unsent
            if held and held.text and held.kind != "excerpt"  # an excerpt's text lacks the harness's notice
        )

    def _compact(self, call: Call, plan: Plan, covered: list[Block], summary: Block) -> None:
        window = self._window
        is_written = window.write(summary, covered)
        if plan.own_request is None:
            request = window.insert_call("summary", call, [summary], repeats_last=plan.repeats_last_request)
        else:
            request = self._apart(plan.own_request).insert_call("summary", call, [summary])
        if self._profile.has_own_prompt:
            request.cache_miss_reason = "own_prompt"
        event = window.event("compaction", "Simulated compaction", tokens_before=window.size, strategy=Compact.name)
        for block in covered:
            window.remove(block, event)
            if block.kind == "rule":
                self._rules.unload(block, event)
        summary.cause = event.id
        window.add(summary, anchor=next(block.id for block in covered if block.role != "startup"))
        for item in plan.returning:
            window.add(self._injected(item, event))
        if plan.other:
            source = "Other re-injected content"
            window.add(
                Block(next(window.ids), "injected", "harness", source, None, plan.other, "simulated", cause=event.id)
            )
        # A written summary may be far longer than planned, and compacting it again at once would free little.
        self._worthwhile_from = window.size / (1 - _LEAST_FREED) if is_written else 0

    def _apart(self, tokens: int) -> ReplayWindow:
        """The window of a summary request that does not continue the thread. Logs show one as a thread too."""
        window, parent = self._window, self._window.thread
        number = len(window.calls)
        name, title = f"{parent.id}-summary-{window.restarts + 1}", f"Simulated summary request, after call {number}"
        thread = Thread(name, title, "compaction", parent.id, number or None, scale=parent.scale)
        apart = ReplayWindow(window.replay, window.source, thread)
        window.replay.windows.append(apart)
        source = "Messages to summarise"
        cause = apart.event("update", source, strategy=Compact.name).id
        apart.add(Block(next(window.ids), "injected", "harness", source, None, tokens, "simulated", cause=cause))
        return apart

    def _injected(self, item: Returning, event: Event) -> Block:
        original = item.original
        category: Category = "file" if item.part == "files" else original.category
        block = Block(next(self._window.ids), category, "harness", item.source, item.text, item.tokens)
        block.basis, block.kind, block.path = "simulated", item.kind, original.path
        block.counted = round(item.tokens / self._window.thread.scale)
        block.origin, block.cause = original.id, event.id
        return block
