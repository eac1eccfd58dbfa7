"""Streamlit sends a click and a check for changes as one request if they come together, and runs only the check."""

import re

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


CHECK_BEFORE_THE_SIZE_IS_SENT = """() => {
  const later = setTimeout;
  const afterACheck = (report) => () => {
    checkForChanges();
    window.wasChecked = window.ctxscopeFollowing.isTickUnsent;
    report();
  };
  window.setTimeout = (action, ...rest) => later(action.name === "report" ? afterACheck(action) : action, ...rest);
}"""


def test_a_resized_window_is_drawn_for_although_the_file_is_checked_at_the_same_moment(page):
    page.add_init_script(HOLD_THE_CHECK)
    page.goto("/timeline")
    expect(page.get_by_text("Call 5 of 5:")).to_be_visible()
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    page.wait_for_function("() => Boolean(window.checkForChanges)")
    page.evaluate(CHECK_BEFORE_THE_SIZE_IS_SENT)

    page.set_viewport_size({"width": 1024, "height": 900})

    expect(page.locator("[data-opened]")).to_have_attribute("data-version", re.compile("1024"))
    assert page.evaluate("wasChecked")
