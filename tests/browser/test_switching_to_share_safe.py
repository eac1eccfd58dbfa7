"""Private text leaves the screen when Share-safe is switched on, however long the new page takes."""

from playwright.sync_api import expect

from tests.browser.conftest import serving

NEVER_READY = """
import time
from ctxscope.privacy.share_safe import ShareSafe
ShareSafe.__init__ = lambda *arguments: time.sleep(600)
"""


def test_the_private_page_is_hidden_while_the_safe_one_is_drawn(browser, tmp_path, scratch_home):
    with serving(tmp_path, "sample:coding", prelude=NEVER_READY) as (address, process), browser.new_page() as page:
        try:
            page.goto(f"http://{address}/evidence")
            chart, switch = page.locator(".st-key-lifelines"), page.locator(".st-key-share-safe label").first
            expect(chart).to_be_visible()

            switch.click()

            expect(chart).to_be_hidden()
            expect(chart).to_be_attached()
            expect(page.locator(".cs-session")).to_be_hidden()
            expect(switch).to_be_visible()
        finally:
            process.kill()
