"""The Sessions page's recommendation: the one setting that is best across them."""

from dataclasses import replace

import streamlit as st

from ctxscope.analysis.bounds import CALLS_PER_COMPACTION
from ctxscope.dashboard import layout, state
from ctxscope.dashboard.sections.scan_choice import Scanned
from ctxscope.dashboard.sections.tuning_tools import choose_ceiling, choose_target, show_answers
from ctxscope.dashboard.widgets.recommendation import choose_bound, show_config, show_reasons
from ctxscope.privacy.scan import share_safe_answers
from ctxscope.report.team import with_titles
from ctxscope.text import labels
from ctxscope.text import tuning as words
from ctxscope.text.outcome import FROZEN_ACTIONS
from ctxscope.tuning.holdout import MOST_TUNED
from ctxscope.workspace.many import Recommendation, TuningRequest, common_harness, optimize_scan

_REASONS_NAMED = 3
_BOUND = "calls per compaction across sessions"


def render(scanned: Scanned) -> Recommendation | None:
    """Returns the recommendation that is on the screen, with its real names."""
    layout.section(
        "What should we change?",
        f"It tunes on up to {MOST_TUNED} sessions of all sizes and tries its answer on the rest. It may take minutes.",
    )
    rows, kept = scanned.scan.readable, state.current().kept
    if len(rows) < 2:
        layout.empty("This takes two sessions or more", "For one, open it and go to the What if page.")
        return None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        own, bound = common_harness(rows), kept.get(_BOUND, CALLS_PER_COMPACTION)
        target = choose_target(own, f"across-target-{own and own.name}")
        choose_bound(bound, "across-bound", lambda calls: kept.update({_BOUND: calls}))
        asked = TuningRequest((), choose_ceiling("across-ceiling"), target, bound, with_frontier=False)
        is_pressed = st.button("Find the best setting", type="primary")
    found = _found(scanned, asked, is_pressed)
    if found:
        shown = _shown(found)
        _show_recommended(replace(shown, answer=with_titles(shown.answer, found.answer, scanned.scan, scanned.shown)))
    if found and found.is_checked:
        _offer_cheapest(scanned, replace(asked, with_frontier=True))
    return found


def _found(scanned: Scanned, asked: TuningRequest, is_pressed: bool) -> Recommendation | None:
    if is_pressed and asked not in scanned.tuned:
        with layout.progress() as report:
            scanned.tuned[asked] = optimize_scan(scanned.scan, scanned.options, asked, report)
    return scanned.tuned.get(asked)


def _shown(found: Recommendation) -> Recommendation:
    return share_safe_answers(found) if state.current().share_safe else found


def _show_recommended(found: Recommendation) -> None:
    answer = found.answer
    with layout.card("recommended-across", gap="xsmall"):
        layout.section(found.headline)
        show_reasons(answer)
        if config := found.settings.get(answer.strategies):
            show_config(config, "settings-across")
    layout.note(" ".join([FROZEN_ACTIONS, *_left_out(found.holdout.left_out if found.holdout else ())]))


def _offer_cheapest(scanned: Scanned, asked: TuningRequest) -> None:
    is_pressed = asked not in scanned.tuned and st.button("Also try scenarios outside the bounds", type="tertiary")
    found = _found(scanned, asked, is_pressed)
    if found and (shown := _shown(found)).holdout:
        layout.section("The cheapest, however often they compact", words.across_headline(shown, shown.holdout))
        show_answers(shown, shown.holdout)


def _left_out(reasons: tuple[str, ...]) -> list[str]:
    named = list(dict.fromkeys(reasons))[:_REASONS_NAMED]
    return [f"{labels.plural(len(reasons), 'session')} left out, such as:", *named] if reasons else []
