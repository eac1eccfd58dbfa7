"""Streamlit sends a click and a check for changes as one request if they come together, and runs only the check."""

import pytest

from tests.browser.conftest import serving
from tests.growing_transcripts import steady

expect = pytest.importorskip("playwright.sync_api").expect

HOLD_THE_CHECK = """
const every = setInterval;
window.setInterval = (action, ms) => (ms === 2000 ? ((window.checkForChanges = action), 0) : every(action, ms));
"""


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path, steady(5).save(tmp_path / "session.jsonl")) as (address, _):
        yield address


@pytest.mark.parametrize("js", ["element.click(); checkForChanges()", "checkForChanges(); element.click()"])
def test_a_click_acts_although_the_file_is_checked_at_the_same_moment(page, js):
    page.add_init_script(HOLD_THE_CHECK)
    page.goto("/what-if")
    expect(page.locator(".st-key-what-if .main-svg").first).to_be_visible()
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    page.wait_for_function("() => Boolean(window.checkForChanges)")
    switch = page.get_by_test_id("stCheckbox").filter(has_text="Clear old tool results").locator("input")

    switch.evaluate(f"element => {{ {js}; }}")

    expect(page.get_by_role("button", name="Reset")).to_be_visible()
