import http.client
from contextlib import closing

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue

from ctxscope.dashboard.server import keep_replies_over_reruns
from tests.browser.conftest import serving

NO_LOOKUPS = """
import pathlib, streamlit.net_util as net
net.get_external_ip = net.get_internal_ip = lambda: pathlib.Path("looked up").touch()
"""


def handshake(address, origin):
    headers = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
        "Origin": origin,
    }
    with closing(http.client.HTTPConnection(address, timeout=60)) as connection:
        connection.request("GET", "/_stcore/stream", headers=headers)
        return connection.getresponse().status


def test_only_the_dashboards_own_page_may_open_its_websocket(tmp_path):
    with serving(tmp_path, prelude=NO_LOOKUPS) as (address, _):
        foreign = ["http://127.0.0.1:1", "http://localhost:1", "http://127.0.0.1", "http://site.invalid", "null"]
        statuses = [handshake(address, origin) for origin in [f"http://{address}", *foreign]]

    assert statuses == [101] + [403] * len(foreign)
    assert not (tmp_path / "looked up").exists()


def test_a_rerun_discards_the_old_page_and_not_the_replies_to_an_upload_or_a_download():
    upload = ForwardMsg(file_urls_response={"response_id": "1"})
    download = ForwardMsg(backend_operation_response={"request_id": "2"})
    queue = ForwardMsgQueue()
    for message in (upload, ForwardMsg(delta={"new_element": {"empty": {}}}), download):
        queue.enqueue(message)

    keep_replies_over_reruns()
    queue.clear(retain_lifecycle_msgs=True)

    assert queue.flush() == [upload, download]
