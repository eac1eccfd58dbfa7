"""From a click on a What if switch to the repainted chart at 5,000 calls, against a page with ready charts."""

from dataclasses import replace
from statistics import median
from urllib.parse import urlencode

import ctxscope
from ctxscope.charts.theme import LIGHT
from ctxscope.charts.what_if import outcome_figure
from ctxscope.workspace import Workspace
from tests.benchmarks.browsing import bare_page, chromium, dashboard, new_page, save_figures, time_a_click
from tests.benchmarks.measuring import Figure, fastest

_SWITCHES = ("select", "compact", "notes", "delegate")
_CHART = ".st-key-what-if"


def figures(inputs):
    path = inputs.transcript(5_000)
    clear, labels, (whole, thinned) = _write_figures(path, inputs.folder)
    with chromium() as browser:
        (on, off, slowest), (bare_on, bare_off, _) = fastest(
            lambda: _toggle(browser, dashboard(path), f"/what-if?{urlencode({'s': clear.spec})}", labels),
            lambda: _toggle(browser, bare_page(whole), "", labels),
            rounds=2,
        )
        thinned_on, thinned_off, _ = _toggle(browser, bare_page(thinned), "", labels)
    for label, ours, least, target in (
        ("switching on, a new scenario", on, bare_on, 1.5),
        ("  against ready charts at screen resolution", on, thinned_on, None),
        ("switching off, back to the last", off, bare_off, 1.5),
        ("  against ready charts at screen resolution", off, thinned_off, None),
    ):
        yield Figure(label, ours / least, f"{ours:.2f} s against {least:.2f} s", target)
    yield Figure("the slowest, which has new text to count and search", slowest, unit="s")


def _write_figures(path, folder):
    """The charts of `clear` alone and with each other switch beside it: with every call, and at screen resolution."""
    workspace = Workspace(ctxscope.load(path))
    clear, *others = map(workspace.recording.suggestions.strategy, ("clear", *_SWITCHES))
    scenarios = {clear.title: [clear]} | {other.title: [clear, other] for other in others}
    outcomes = {label: workspace.evaluate(specs) for label, specs in scenarios.items()}

    def saved(name, palette):
        recorded = workspace.evaluate(())
        drawn = {label: outcome_figure(recorded, outcome, palette, width=1030) for label, outcome in outcomes.items()}
        return save_figures(folder / name, drawn)

    files = saved("figures.json", LIGHT), saved("thinned.json", replace(LIGHT, draws_every_call=False))
    return clear, [other.title for other in others], files


def _toggle(browser, server, link, labels):
    """The median seconds to switch each strategy on, and to switch it off again, and the longest of all."""
    with server as address, new_page(browser) as page:
        page.goto(address + link)
        switches = [page.get_by_test_id("stCheckbox").filter(has_text=label).locator("input").first for label in labels]
        times = [[time_a_click(page, switch, _CHART) for _ in ("on", "off")] for switch in switches]
    return *map(median, zip(*times, strict=True)), max(map(max, times))
