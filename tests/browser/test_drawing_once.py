"""The script that skips Streamlit's second drawing of a chart must skip nothing else."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

DRAW_TWICE = """async ([y, width]) => {
  const plot = document.body.appendChild(document.createElement("div"));
  plot.style.width = "600px";
  await Plotly.react(plot, { data: [{ y: [1, 2] }], layout: { height: 300 } });
  const first = plot.calcdata;
  await Plotly.react(plot, { data: [{ y }], layout: { height: 300, width } });
  return [plot.calcdata === first, plot.calcdata[0].map((point) => point.y), plot._fullLayout.width];
}"""


def test_only_an_exact_copy_is_skipped(page):
    page.goto("/timeline?sample=coding")
    expect(page.locator(".main-svg").first).to_be_visible()

    for y, width, is_skipped in ([1, 2], 600, True), ([1, 3], 600, False), ([1, 2], 500, False):
        assert page.evaluate(DRAW_TWICE, [y, width]) == [is_skipped, y, width]
