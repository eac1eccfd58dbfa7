import re
from pathlib import Path

import pytest
from PIL import Image

from tests.claude_transcript import Transcript, tool_use

expect = pytest.importorskip("playwright.sync_api").expect

TRANSCRIPTS = Path(__file__).parents[2] / "sample_sessions" / "transcripts"


def upload(page, files):
    page.goto("/")
    if isinstance(files, Path):
        page.get_by_text("A folder").click()
        page.locator("input[webkitdirectory]").set_input_files(files)
    else:
        page.locator("input[type=file]").set_input_files(files)
    expect(page).to_have_url(re.compile("/timeline"))


def click_call(page, call, calls):
    """Aims at the middle of the call's column."""
    plot = page.locator(".st-key-timeline .nsewdrag").first
    expect(page.locator(".st-key-timeline .main-svg").first).to_be_visible()
    box = plot.bounding_box()
    x, y = box["x"] + box["width"] * (call - 0.5) / calls, box["y"] + box["height"] / 2
    # Plotly throttles hovers and clicks the last one that it drew, so the pointer must not cross other calls.
    page.mouse.move(x, y - 5)
    page.mouse.move(x, y)
    expect(page.locator(".st-key-timeline .hovertext")).to_be_visible()
    page.mouse.click(x, y)


def flip_clear(page):
    page.get_by_role("link", name="What if").click()
    expect(page).to_have_url(re.compile("/what-if"))
    page.get_by_test_id("stCheckbox").filter(has_text=re.compile("^Clear")).locator("label").first.click()
    expect(page).to_have_url(re.compile("s=clear"))
    expect(page.locator(".cs-answer")).to_contain_text("fewer tokens")


def test_upload_click_a_call_step_and_switch_on_clearing(page):
    upload(page, [TRANSCRIPTS / "coding.jsonl", *(TRANSCRIPTS / "coding" / "subagents").iterdir()])
    expect(page.get_by_text("Sub-agent peak")).to_be_visible()
    calls = int(page.locator(".cs-chip", has_text="calls").inner_text().split()[0])

    click_call(page, 30, calls)
    expect(page.get_by_text(f"Call 30 of {calls}:")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(page.get_by_text(f"Call 31 of {calls}:")).to_be_visible()
    expect(page).to_have_url(re.compile("call=31"))

    flip_clear(page)
    expect(page).to_have_url(re.compile("call=31"))


def test_a_real_session_uploads_with_its_sub_agent_folder(page, corpus):
    upload(page, corpus / "claude-code" / "spotter")
    expect(page.get_by_test_id("stMetricValue").filter(has_text="166,759")).to_be_visible()
    expect(page.get_by_test_id("stMetricValue").filter(has_text="42,182")).to_be_visible()

    click_call(page, 50, 152)
    expect(page.get_by_text("Call 50 of 152:")).to_be_visible()
    flip_clear(page)


def test_a_chart_downloads_at_slide_size_with_its_title_and_footer(page):
    page.goto("/timeline?sample=coding")
    chart = page.locator(".st-key-chart-timeline")
    expect(chart.locator(".js-fill").first).to_be_attached()
    saved = {}
    for kind in ("PNG", "SVG"):
        with page.expect_download() as download:
            chart.get_by_role("button", name=kind).click()
        saved[kind] = download.value.path()

    with Image.open(saved["PNG"]) as picture:
        assert picture.size == (2560, 1440)
    drawing = saved["SVG"].read_text(encoding="utf-8")
    assert "What filled the context window at each call" in drawing
    assert "sample:coding (scripted)" in drawing


def test_markup_in_a_transcript_stays_text_and_fetches_nothing(page, server, tmp_path):
    markup = f"![a](http://{server}/fetched) <img src=/fetched> 日本語"
    log = Transcript(model=markup)
    log.user(markup)
    log.reply(tool_use("t1", markup), input=100)
    log.result("t1", markup * 50)
    log.reply(markup, input=2_000)
    fetched = []
    page.on("request", lambda request: "fetched" in request.url and fetched.append(request.url))

    upload(page, [log.save(tmp_path / "a.jsonl")])
    expect(page.get_by_test_id("stCode")).to_contain_text(markup)
    page.get_by_role("link", name="Breakdown").click()

    expect(page.locator(".st-key-sources .ytick").first).to_contain_text("![a](http://")
    assert fetched == []


def test_a_click_on_the_frontier_opens_that_scenario(page):
    page.goto("/what-if?sample=survey")
    page.get_by_text("Find the cheapest", exact=True).click()
    cheapest = page.locator(".st-key-frontier .scatterlayer .trace").nth(1).locator(".point").last
    expect(cheapest).to_be_visible()
    # The chart moves while the page is still being drawn, and a forced click does not wait for that.
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    cheapest.scroll_into_view_if_needed()
    cheapest.hover(force=True)
    expect(page.locator(".st-key-frontier .hovertext")).to_contain_text("Needed but gone")
    cheapest.click(force=True)
    expect(page).to_have_url(re.compile("[?&]s="))
