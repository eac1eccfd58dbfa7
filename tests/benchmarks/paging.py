"""From a click on a page to its main chart, the first time with 100 MB open, against the time of `analyze`."""

import time
from functools import partial

from tests.benchmarks.browsing import chromium, dashboard, new_page, time_a_click
from tests.benchmarks.measuring import CTXSCOPE, Figure, fastest, run

_VISITS = (
    ("Timeline", "", ".st-key-timeline"),
    ("Breakdown", "", ".st-key-sources"),
    ("What if", "", ".st-key-first-look, .st-key-what-if"),
    ("What if", "?s=clear", ".st-key-first-look, .st-key-what-if"),
    ("Compaction", "", ".st-key-compaction"),
    ("Evidence", "", ".st-key-first-look, .st-key-lifelines"),
    ("Report", "", ".st-key-first-look, .st-key-card"),
)
"""The page, the query of the link, and where its main chart is. The headline comes before the chart on each."""


def figures(inputs):
    path = inputs.transcript(5_000)
    (analyze,) = fastest(lambda: run(*CTXSCOPE, "analyze", path))
    with chromium() as browser:
        for title, query, chart in _VISITS:
            ((taken, finished),) = fastest(partial(_visit, browser, path, title, query, chart), rounds=2)
            label = title + ", with a scenario" * bool(query)
            yield Figure(label, taken / analyze.seconds, f"{taken:.2f} s against {analyze.seconds:.2f} s", 0.5)
            if "first-look" in chart:
                yield Figure("  until all the evidence is checked", finished / analyze.seconds, f"{finished:.2f} s")


def _visit(browser, path, title, query, chart):
    """The seconds to the first chart and to the finished one. A new server gains nothing from an earlier visit."""
    with dashboard(path) as address, new_page(browser) as page:
        page.goto(f"{address}/open{query}")
        taken = time_a_click(page, page.get_by_role("link", name=title, exact=True), chart)
        started = time.perf_counter()
        page.locator(f"{chart.rpartition(', ')[2]} .main-svg").first.wait_for(state="attached")
        return taken, taken + time.perf_counter() - started
