import http.client
import subprocess
import sys
from contextlib import closing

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


def test_pandas_is_imported_before_any_page_can_draw():
    """Plotly fails if another tab's thread is in the middle of importing it."""
    code = "import sys, ctxscope.dashboard.shell; sys.exit('pandas' not in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
