"""The case that a report makes: its title, key figures and the piece of evidence that decides it."""

from functools import cached_property

from ctxscope.analysis.outcome import Outcome, UncheckedOutcome
from ctxscope.analysis.run import Run
from ctxscope.analysis.summary import summarise
from ctxscope.evidence import Trail
from ctxscope.privacy.masking import TrailMasker, with_masked_names, with_masked_scenario
from ctxscope.privacy.secrets import mask_secrets
from ctxscope.replay import parse_scenario
from ctxscope.text import labels, scope
from ctxscope.text import outcome as words
from ctxscope.text.decision import Decision, on_recommended, on_scenario
from ctxscope.text.gaps import at_least, gaps_note
from ctxscope.text.key_figures import KeyFigure, Tone, still_open, tone_of
from ctxscope.text.summary import headline
from ctxscope.workspace import Workspace

_BEST_FACTS = 5
_UNCHECKED = KeyFigure("Evidence", "Cannot be checked", note="the session has no text", tone="caution")
_VERDICT_TONES: dict[str, Tone] = {"kept": "good", "lost": "bad", "unknown": "caution"}


class FirstReview:
    """What a card can show while the evidence is being checked. Whatever depends on that is left open."""

    def __init__(self, workspace: Workspace, own_title: str = "") -> None:
        """A share-safe workspace gives a share-safe review. In any other, likely secrets are masked."""
        self.own_title, self.is_share_safe = own_title, workspace.is_share_safe
        self.workspace = workspace if self.is_share_safe else with_masked_names(workspace)
        self.outcome = UncheckedOutcome(with_masked_scenario(self.workspace.replay(workspace.specs)))
        self.recording = self.outcome.recording
        self.has_several = len(scope.conversations(self.recording.session)) > 1
        """Conversations. The card's chart and all its figures then cover every one of them."""

    @property
    def title(self) -> str:
        return mask_secrets(self.own_title.strip()) or self.stated_result

    @property
    def stated_result(self) -> str:
        """It holds no transcript text."""
        if self.outcome.specs:
            return words.unchecked_headline(self.outcome.replay)
        return _several_headline(self.recording) if self.has_several else headline(self.recording).removesuffix(".")

    @property
    def subtitle(self) -> str:
        summary, session = summarise(self.recording), self.recording.session
        name = labels.shorten(session.title or session.name, 60)
        parts = [
            None if name == "session" else name,
            scope.of_totals(session) or None,
            labels.plural(sum(len(thread.calls) for thread in scope.conversations(session)) or summary.calls, "call"),
            summary.subagents and labels.plural(summary.subagents, "sub-agent"),
            self.outcome.specs and "replayed with " + " + ".join(self.outcome.specs),
        ]
        return " · ".join(part for part in parts if isinstance(part, str))

    @cached_property
    def decision(self) -> Decision:
        doing = "Checking what it would lose…" if self.outcome.specs else "Trying other settings, to recommend one…"
        return Decision("Not finished yet.", doing, "caution")

    @cached_property
    def featured(self) -> tuple[Trail, Trail] | None:
        return None

    @property
    def refetch_usd(self) -> float | None:
        """None while it is not known."""
        return None

    @property
    def key_figures(self) -> list[KeyFigure]:
        if not self.outcome.specs:
            return [*_totals(self.outcome), still_open("Facts")]
        return [*_changes(self.outcome), still_open("Cost"), still_open("Facts and instructions")]


class Review(FirstReview):
    """Everything that the card and the exports are made from, for the scenario that is switched on."""

    outcome: Outcome

    def __init__(self, workspace: Workspace, own_title: str = "") -> None:
        super().__init__(workspace, own_title)
        self.outcome = Outcome(self.outcome.replay, self.workspace.trace(self.outcome.replay))
        self.recorded, self.masker = self.workspace.evaluate(()), TrailMasker()

    @property
    def stated_result(self) -> str:
        if not self.outcome.specs:
            return super().stated_result
        first, *others = dict.fromkeys(strategy.label for strategy in parse_scenario(self.outcome.specs))
        names = " + ".join([first, *map(str.lower, others)]) if len(others) < 2 else f"{len(others) + 1} strategies"
        effect = self.outcome.effect
        cost = words.cost_phrase(effect)
        worst = words.evidence_phrases(effect)[0]
        parts = words.token_phrase(effect), cost if effect.saving else "", worst, words.window_phrase(effect)
        return f"{names}: {', '.join(filter(None, parts))}"

    @cached_property
    def decision(self) -> Decision:
        """On the scenario that is switched on. Without one, it is the recommendation."""
        if self.outcome.specs:
            return on_scenario(self.outcome, self.workspace.choices.calls_per_compaction)
        return on_recommended(self.workspace.recommend())

    @property
    def caveats(self) -> list[str]:
        """What a reader must know before trusting the totals."""
        return [*self.outcome.replay.session.remarks, *filter(None, [gaps_note(self.recording.session)])]

    @cached_property
    def featured(self) -> tuple[Trail, Trail] | None:
        """As recorded and as simulated: a pin, else what is at risk, else a telling fact that lies deep."""
        outcome, session = self.outcome, self.recording.session
        drawn = {thread.id for thread in (session.main, *scope.conversations(session))}
        if not outcome.trace.is_checked:
            return None
        pins = sorted(outcome.trace.pins, key=lambda pin: (not pin.new, pin.status == "absent", pin.status != "lost"))
        best = outcome.trace.facts[:_BEST_FACTS]
        # Words tell a reader more than a hash or a bare name does.
        deepest = sorted(best, key=lambda trail: (" " not in trail.text, -(trail.depth or 0)))
        found = (trail for trail in (*outcome.trails_at_risk, *deepest) if trail.fact.thread in drawn)
        after = next(iter(pins), None) or next(found, None)
        if after is None:
            return None
        before = next(trail for trail in self.recorded.trace.evidence if trail.id == after.id)
        return self.masker.masked(before), self.masker.masked(after)

    @property
    def key_figures(self) -> list[KeyFigure]:
        if not self.outcome.specs:
            return [*_totals(self.outcome), _recorded_evidence(self.outcome)]
        return [*_changes(self.outcome), _cost_change(self.outcome), _evidence_change(self.outcome)]

    @property
    def refetch_usd(self) -> float | None:
        return self.outcome.trace.refetches.usd or 0


def _several_headline(run: Run) -> str:
    session, usd = run.session, run.bill.total_usd
    tokens = at_least(session, labels.short(session.cumulative_all))
    cost = "" if usd is None else f" and cost {at_least(session, labels.dollars(usd))}"
    return f"{len(scope.conversations(session)):,} conversations sent {tokens} tokens{cost}"


def _peak(run: Run) -> int:
    """The highest of any conversation."""
    return max(thread.peak for thread in (run.session.main, *scope.conversations(run.session)))


def _changes(after: UncheckedOutcome) -> list[KeyFigure]:
    fewer = words.token_phrase(after)
    tokens = [labels.short(side.session.cumulative_all) for side in (after.recording, after.replay)]
    return [
        KeyFigure("Total input", tokens[1], note=fewer, tone=tone_of(after.token_change), was=tokens[0]),
        _peak_change(after),
    ]


def _peak_change(after: UncheckedOutcome) -> KeyFigure:
    was, now = _peak(after.recording), _peak(after.replay)
    change = now / was - 1 if was else 0
    note = f"{labels.percent(abs(change))} {'higher' if change > 0 else 'lower'}" if change else "unchanged"
    tone = tone_of(round(change, 2))
    if after.calls_over_window:
        note, tone = f"{labels.plural(after.calls_over_window, 'call')} over the window", "bad"
    elif after.subagent_peak is not None:
        note += f"; sub-agent {labels.short(after.subagent_peak)}"
    return KeyFigure("Peak window", labels.short(now), note=note, tone=tone, was=labels.short(was))


def _cost_change(after: Outcome) -> KeyFigure:
    saving = after.saving
    if saving is None:
        return KeyFigure("Cost", labels.UNKNOWN, note=_no_price(after.recording))
    asides = []
    rewrites = after.bill.parts.get("rewrites", 0)
    if saving.usd < 0 < rewrites and not saving.is_tie:
        asides.append(f"{labels.dollars(rewrites)} to rewrite the cache")
    if saving.refetch_usd:
        asides.append(f"{labels.dollars(saving.after_usd)} without re-fetches")
    return KeyFigure(
        "Cost" + " with re-fetches" * bool(saving.refetch_usd) + ", at least" * bool(after.recording.session.gaps),
        labels.dollars(saving.with_refetch_usd),
        note=words.saving_phrase(saving),
        tone=None if saving.is_tie else tone_of(-saving.usd),
        was=labels.dollars(saving.before_usd),
        asides=tuple(asides),
    )


def _no_price(run: Run) -> str:
    session = run.session
    return "no price for this model" if session.overrides.model or session.main.model else "the log names no model"


def _evidence_change(after: Outcome) -> KeyFigure:
    if not after.trace.is_checked:
        return _UNCHECKED
    if not after.trace.evidence:
        return KeyFigure("Facts and instructions", "None to follow", note="so no loss could show")
    kept = words.evidence_phrase(after.effect).capitalize()
    lost, unknown = after.facts_lost + after.instructions_lost, after.facts_unknown + after.instructions_unknown
    value = f"{lost:,} lost" if lost else f"{unknown:,} at risk" if unknown else kept
    followed = f"of {len(after.trace.evidence):,} that were traced"
    note = f"and {unknown:,} at risk, of {len(after.trace.evidence):,}" if lost and unknown else followed
    unseen = (f"{labels.short(after.trace.unseen_tokens)} tokens cut unread",) if after.trace.unseen_tokens else ()
    return KeyFigure("Facts and instructions", value, note=note, tone=_VERDICT_TONES[after.verdict], asides=unseen)


def _totals(recorded: UncheckedOutcome) -> list[KeyFigure]:
    session, summary, costs = recorded.recording.session, summarise(recorded.recording), recorded.bill
    cached = summary.cache_hit_rate
    if costs.cost_usd is None:
        cost_note = _no_price(recorded.recording)
    else:
        cost_note = "estimated" if cached is None else f"{labels.percent(cached)} of input from the cache"
    where = "the highest of them" if scope.of_totals(recorded.recording.session) else f"at call {summary.peak_call:,}"
    others = ", with sub-agents" if summary.subagents else ""
    return [
        KeyFigure("Total input", at_least(session, labels.short(summary.cumulative_all)), note=f"tokens{others}"),
        KeyFigure("Peak window", labels.short(_peak(recorded.recording)), note=f"tokens, {where}"),
        KeyFigure("Cost", at_least(session, labels.dollars(costs.total_usd)), note=cost_note),
    ]


def _recorded_evidence(recorded: Outcome) -> KeyFigure:
    if not recorded.trace.is_checked:
        return _UNCHECKED
    used = [trail for trail in recorded.trace.evidence if trail.fact.uses]
    kept = sum(trail.status == "kept" for trail in used)
    gone = sum(trail.status == "lost" for trail in recorded.trace.instructions)
    dropped = (f"{labels.plural(gone, 'instruction')} dropped",) if gone else ()
    if not used:
        return KeyFigure("Facts", "None", note="repeated by any call", asides=dropped)
    return KeyFigure("Facts", f"{kept:,} of {len(used):,}", note="in the window when used", asides=dropped)
