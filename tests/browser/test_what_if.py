"""What only a real browser shows on the What if page: quick input, and a click that follows typing."""

import json
import re
from urllib.parse import parse_qs, urlparse

import pytest

expect = pytest.importorskip("playwright.sync_api").expect


def open_preset(page):
    """Returns the spec of the preset, which is lit."""
    page.goto("/what-if?sample=agent-keep-all")
    page.locator(".st-key-presets button", has_text="Clear").first.click()
    expect(page).to_have_url(re.compile("s=clear"))
    settle(page)
    expect(page.get_by_role("slider")).to_be_attached()  # it loads late, and moves what is below it
    return spec(page)


def settle(page):
    for _ in range(2):
        page.wait_for_timeout(700)
        expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def spec(page):
    return parse_qs(urlparse(page.url).query)["s"][0]


def test_quick_input_on_a_lit_preset_is_all_kept(page):
    kept = int(re.search(r"keep=(\d+)", open_preset(page))[1])
    page.locator(".st-key-parameters-clear").get_by_test_id("stNumberInputStepUp").dblclick(delay=60)
    settle(page)
    expect(page).to_have_url(re.compile(f"keep%3D{kept + 2}\\b"))

    open_preset(page)
    slider = page.locator(".st-key-parameters-clear").get_by_role("slider")
    start, step = int(slider.input_value()), int(slider.get_attribute("step"))
    slider.focus()
    for _ in range(20):
        page.keyboard.down("ArrowRight")
        page.wait_for_timeout(30)
    page.keyboard.up("ArrowRight")
    settle(page)
    expect(page).to_have_url(re.compile(f"trigger%3D{(start + 20 * step) // 1000}k"))
    expect(page.get_by_text("Connection error")).to_have_count(0)


def test_a_name_that_is_typed_without_enter_is_saved(page):
    page.goto("/what-if?sample=agent-keep-all&s=cap:tokens=1234")
    page.get_by_label("Name for this scenario").press_sequentially("Mine")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save to a file").click()
    saved = json.loads(download.value.path().read_bytes())["scenarios"]
    assert {"name": "Mine", "strategies": ["cap:tokens=1234"]} in saved
