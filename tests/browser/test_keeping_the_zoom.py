"""The script that keeps a zoom, on a bare page where the test decides what arrives when."""

import pytest
from plotly.offline import get_plotlyjs

from ctxscope.dashboard.layout import asset

PAGE = '<span data-opened="1" data-version="0"></span><div class="st-key-chart-timeline"></div>'
DRAW = """async ([calls, marks]) => {
  Object.assign(document.querySelector("span").dataset, marks);
  window.plot = document.createElement("div");
  document.querySelector("div").prepend(plot);
  await Plotly.newPlot(plot, [{ x: [0, calls], y: [0, calls] }], { xaxis: { range: [0, calls] } });
}"""
ZOOM = [10, 20]


@pytest.fixture
def zoomed(browser):
    with browser.new_page() as page:
        page.set_content(PAGE)
        page.add_script_tag(content=get_plotlyjs())
        page.add_script_tag(content=asset("keep_zoom.js").replace("export default function", "function start"))
        page.evaluate("() => { start() }")
        page.evaluate(DRAW, [40, {}])
        page.evaluate("async (range) => { await Plotly.relayout(plot, { 'xaxis.range': range }) }", ZOOM)
        yield page


def range_after(page, calls, marks):
    """The old plot leaves only after the new one has come, as it sometimes does in Streamlit."""
    page.evaluate(DRAW, [calls, marks])
    page.evaluate("async () => { plot.nextSibling.remove(); await new Promise(requestAnimationFrame) }")
    return page.evaluate("plot._fullLayout.xaxis.range")


def test_the_zoom_stays_each_time_that_the_session_grows(zoomed):
    assert [range_after(zoomed, 40 + times, {"version": times}) for times in (1, 2, 3)] == [ZOOM] * 3


@pytest.mark.parametrize("marks", [{}, {"opened": 2}, {"opened": 2, "version": 1}])
def test_another_chart_in_the_same_place_starts_whole(zoomed, marks):
    assert range_after(zoomed, 30, marks) == [0, 30]
