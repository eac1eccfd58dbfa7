"""The script that skips Streamlit's second drawing of a chart must skip nothing else."""

import pytest
from plotly.offline import get_plotlyjs

from ctxscope.dashboard.layout import asset

DRAW_TWICE = """async ([y, width]) => {
  dispatchEvent(new Event("plotly-started"));
  const plot = document.querySelector("div");
  await Plotly.react(plot, { data: [{ y: [1, 2] }], layout: { height: 300 } });
  const first = plot.calcdata;
  await Plotly.react(plot, { data: [{ y }], layout: { height: 300, width } });
  return [plot.calcdata === first, plot.calcdata[0].map((point) => point.y), plot._fullLayout.width];
}"""


@pytest.mark.parametrize(
    ("y", "width", "is_skipped"), [([1, 2], 600, True), ([1, 3], 600, False), ([1, 2], 500, False)]
)
def test_only_an_exact_copy_is_skipped(browser, y, width, is_skipped):
    with browser.new_page() as page:
        page.set_content('<div style="width: 600px"></div>')
        page.add_script_tag(content=get_plotlyjs())
        page.add_script_tag(content=asset("draw_once.js"))

        assert page.evaluate(DRAW_TWICE, [y, width]) == [is_skipped, y, width]
