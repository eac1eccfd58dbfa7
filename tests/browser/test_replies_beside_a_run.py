"""An upload and a download each wait for one reply of the server, which a run that starts must not discard."""

import json

import pytest

from tests.browser.conftest import serving
from tests.browser.test_keeping_work import drop, expect, figure
from tests.dashboard.test_open_page import transcript

A_RUN_STARTS_AFTER_EACH_REPLY = """
from streamlit.runtime.app_session import AppSession
enqueue = AppSession._enqueue_forward_msg
def enqueue_and_clear(session, message):
    enqueue(session, message)
    if message.WhichOneof("type").endswith("_response"):
        session._clear_queue()
AppSession._enqueue_forward_msg = enqueue_and_clear
"""


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path, prelude=A_RUN_STARTS_AFTER_EACH_REPLY) as (address, _):
        yield address


def test_an_upload_and_a_download_arrive(page):
    page.goto("/open")
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    drop(page, "transcripts", {"a.jsonl": transcript(4_321).data()})
    expect(figure(page, "4,321")).to_be_visible()

    page.get_by_role("link", name="Report", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Session file").click()

    assert json.loads(download.value.path().read_bytes())["session"]["name"] == "a.jsonl"
