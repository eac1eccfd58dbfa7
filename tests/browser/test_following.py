"""The dashboard beside an agent that is still writing."""

import pytest

from tests.browser.conftest import serving
from tests.growing_transcripts import SESSION, lines_of, steady
from tests.ingest.test_following import append, next_call

expect = pytest.importorskip("playwright.sync_api").expect

PLOT = "document.querySelector('.st-key-chart-timeline .js-plotly-plot')"
TWO_TICKS = 4_500


@pytest.fixture
def path(tmp_path):
    append(tmp_path / f"{SESSION}.jsonl", lines_of(steady(40).records))
    return tmp_path / f"{SESSION}.jsonl"


@pytest.fixture
def server(path):
    with serving(path.parent, path) as (address, _):
        yield address


def wait_for_chart(page, calls):
    """The window of a steady session's last call is 1,000 tokens and 100 for each call."""
    has_call = f"{PLOT}?._fullData?.some((trace) => Array.from(trace.y ?? []).includes({1_000 + 100 * calls}))"
    page.wait_for_function(has_call)
    expect(page.locator(".cs-session")).to_contain_text(f"{calls} calls")


def wait_for_server(page):
    """Until it has answered all that was sent. It uses the hidden button for which downloads wait."""
    answers = page.locator("[data-answers]")
    before = int(answers.get_attribute("data-answers"))
    page.locator(".st-key-catch-up button").dispatch_event("click")
    expect(answers).to_have_attribute("data-answers", str(before + 1))


def zoom_in(page):
    plot = page.locator(".st-key-chart-timeline .js-plotly-plot")
    expect(plot).to_have_count(1)  # the old chart may stay for a moment
    expect(plot).to_be_visible()
    box = plot.bounding_box()
    page.mouse.move(box["x"] + 300, box["y"] + 250)
    page.mouse.down()
    page.mouse.move(box["x"] + 600, box["y"] + 250, steps=5)
    page.mouse.up()
    page.wait_for_function(f"{PLOT}._fullLayout.xaxis.range[0] > 2")
    return page.evaluate(f"{PLOT}._fullLayout.xaxis.range")


def test_the_chart_grows_and_the_call_the_zoom_and_the_typing_stay(page, path):
    page.goto("/timeline?call=7")
    wait_for_chart(page, 40)
    append(path, next_call(40))
    page.get_by_role("button", name="File changed").click()
    wait_for_chart(page, 41)

    page.get_by_text("Follow", exact=True).click()
    zoom = zoom_in(page)
    append(path, next_call(41))
    wait_for_chart(page, 42)
    page.wait_for_timeout(1_000)  # a second drawing must not undo the zoom
    page.wait_for_function(f"String({PLOT}._fullLayout.xaxis.range) === String({zoom})")
    field = page.get_by_label("Call", exact=True)
    expect(field).to_have_value("7")

    field.fill("12")
    wait_for_server(page)  # a check that was already on its way would find the next call
    page.evaluate(f"{PLOT}.isTheSame = true")
    append(path, next_call(42))
    page.wait_for_timeout(TWO_TICKS)
    assert (field.input_value(), page.evaluate(f"{PLOT}.isTheSame")) == ("12", True)
    field.press("Enter")
    wait_for_chart(page, 43)
    expect(field).to_have_value("12")

    path.unlink()
    expect(page.get_by_role("button", name="File cannot be read")).to_be_visible()
    wait_for_chart(page, 43)


def test_the_zoom_stays_when_the_window_is_resized(page):
    page.goto("/timeline")
    wait_for_chart(page, 40)
    zoom = zoom_in(page)
    page.evaluate(f"{PLOT}.isTheSame = true")

    page.set_viewport_size({"width": 1100, "height": 700})

    is_new = f"{PLOT}?._fullLayout && !{PLOT}.isTheSame"
    page.wait_for_function(f"{is_new} && String({PLOT}._fullLayout.xaxis.range) === String({zoom})")


def test_the_chosen_thread_stays_though_its_name_in_the_list_changes(page, path):
    child = path.with_suffix("") / "subagents" / "agent-a.jsonl"
    page.goto("/timeline")
    page.get_by_text("Follow", exact=True).click()
    append(child, lines_of(steady(3, agent="a").records))
    page.get_by_test_id("stSelectbox").locator("input").click()
    page.get_by_role("option", name="3 calls").click()
    wait_for_chart(page, 3)

    append(child, lines_of(steady(4, agent="a").records[-2:]))
    wait_for_chart(page, 4)
    page.get_by_role("button", name="Previous").click()

    expect(page.locator(".st-key-call-line")).to_contain_text("Call 3 of 4")
