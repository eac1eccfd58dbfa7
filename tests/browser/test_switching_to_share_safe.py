"""Private text leaves the screen when Share-safe is switched on, however long the new page takes."""

import pytest

from tests.browser.conftest import serving

expect = pytest.importorskip("playwright.sync_api").expect

NEVER_READY = """
import time
from ctxscope.privacy.share_safe import ShareSafe
ShareSafe.__init__ = lambda *arguments: time.sleep(600)
"""


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path, "sample:coding", prelude=NEVER_READY) as (address, process):
        yield address
        process.kill()


def test_the_private_page_is_hidden_while_the_safe_one_is_drawn(page):
    page.goto("/evidence")
    chart, switch = page.locator(".st-key-lifelines"), page.locator(".st-key-share-safe label").first
    expect(chart).to_be_visible()

    switch.click()

    expect(chart).to_be_hidden()
    expect(chart).to_be_attached()
    expect(page.locator(".cs-session")).to_be_hidden()
    expect(switch).to_be_visible()
