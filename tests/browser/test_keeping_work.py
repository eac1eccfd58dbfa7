"""Uploads, reloads and the Back button, whose faults show only in a real browser."""

import re

import pytest

from tests.dashboard.test_open_page import delegating, transcript
from tests.home_made_logs import as_bytes, flat_events

expect = pytest.importorskip("playwright.sync_api").expect


def drop(page, box, files):
    payload = [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]
    page.locator(f".st-key-dropzone-{box} input[type=file]").set_input_files(payload)


def settle(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def be_refused(page, box):
    drop(page, box, {"notes.txt": b"Buy milk."})
    expect(page.locator(".cs-error")).to_contain_text("notes.txt")
    settle(page)


def figure(page, value):
    return page.get_by_test_id("stMetricValue").filter(has_text=value).first


def go(page, name):
    page.get_by_role("link", name=name, exact=True).click()
    expect(page).to_have_url(re.compile(f"/{name.lower().replace(' ', '-')}\\?"))
    settle(page)


def test_the_upload_after_a_refused_one_arrives_and_survives_a_reload(page):
    page.goto("/open")
    be_refused(page, "transcripts")
    drop(page, "transcripts", {"session-1.jsonl": delegating().data()})

    page.get_by_role("button", name="1 sub-agent not included").click()
    be_refused(page, "subagent-files")
    drop(page, "subagent-files", {"agent-abc.jsonl": transcript(8_000, agent="abc").data()})
    expect(figure(page, "8,000")).to_be_visible()

    go(page, "Two runs")
    be_refused(page, "second-run")
    drop(page, "second-run", {"b.jsonl": transcript(4_321).data()})
    expect(figure(page, "4,321")).to_be_visible()

    page.reload()
    expect(figure(page, "4,321")).to_be_visible()


def test_sessions_takes_one_upload_after_another_and_hides_their_names(page):
    page.goto("/sessions?safe=1")
    page.get_by_role("button", name="Upload").click()
    held = []
    page.route("**/upload_file/**", lambda route: held.append(route), times=1)
    drop(page, "sessions", {f"private-{size}.jsonl": transcript(size, str(size)).data() for size in (111, 222)})
    name = page.get_by_test_id("stFileChipName").first
    expect(name).to_be_attached()
    expect(name).to_be_hidden()
    for _ in range(600):
        if not held:
            page.wait_for_timeout(100)
    assert held
    held[0].continue_()
    expect(page.locator(".cs-answer")).to_contain_text("2 sessions")
    settle(page)
    assert "private-" not in page.content()

    drop(page, "sessions", {f"{size}.jsonl": transcript(size, str(size)).data() for size in (333, 444, 555)})
    expect(page.locator(".cs-answer")).to_contain_text("3 sessions")


def test_the_mapping_form_keeps_a_correction_through_another_page_and_a_reload(page):
    page.goto("/open?sample=walkthrough")
    drop(page, "transcripts", {"run.jsonl": as_bytes(flat_events())})
    expect(page.get_by_text("4 with recorded usage")).to_be_visible()
    page.locator("[class*=st-key-map-input_tokens] input").press("Backspace")
    expect(page.get_by_text("0 with recorded usage")).to_be_visible()
    page.keyboard.press("Escape")

    go(page, "Two runs")
    go(page, "Open")
    expect(page.get_by_text("0 with recorded usage")).to_be_visible()

    page.reload()
    expect(page.get_by_text("0 with recorded usage")).to_be_visible()


def test_back_takes_one_press_a_page(page):
    page.goto("/?sample=walkthrough")
    expect(page).to_have_url(re.compile(r"/timeline\?.*tab="))
    go(page, "Breakdown")
    go(page, "Compaction")

    for url in ("/breakdown", "/timeline", "about:blank"):
        page.go_back()
        expect(page).to_have_url(re.compile(url))
        if url.startswith("/"):
            expect(page).to_have_title(re.compile(url[1:], re.IGNORECASE))
            settle(page)
