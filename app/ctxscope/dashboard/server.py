"""The web application that Streamlit serves: the pages of main.py, and what must happen outside any page."""

import asyncio
import importlib
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import click
import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit import cli_util, delta_generator, runtime
from streamlit.runtime import forward_msg_queue

from ctxscope.dashboard import launch
from ctxscope.dashboard.tabs import TABS
from ctxscope.text.plain_text import plain
from ctxscope_ingest.sizing import counting_process

_SWEEP_SECONDS = 2
_POLICY_VIOLATION = 1008
_HEAD, _END = b"<head>", b"</body>"
_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = b"".join(
    b"<script>%b</script>" % (_ASSETS / name).read_bytes()
    for name in ("history.js", "size.js", "early_plotly.js", "draw_once.js")
)
_STYLES = b"".join(b"<style>%b</style>" % (_ASSETS / name).read_bytes() for name in ("style.css", "shell.css"))
"""Sent by a page, they would take effect only after its first elements show. They go last, to overrule Streamlit's."""
_PLOTLY_LINKS = b"".join(
    b'<link rel="modulepreload" data-plotly crossorigin href="./static/js/%b">' % path.name.encode()
    for path in Path(st.__file__).parent.glob("static/static/js/PlotlyChart.*.js")
)


def own_origin_only(app: ASGIApp) -> ASGIApp:
    """Streamlit lets in a page from any port of localhost, and asks an outside service before it refuses another."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        is_refused = scope["type"] == "websocket" and _is_foreign(Headers(scope=scope))
        await (WebSocketClose(_POLICY_VIOLATION) if is_refused else app)(scope, receive, send)

    return guarded


def _is_foreign(headers: Headers) -> bool:
    """A browser always names the origin. Streamlit checks that the host is this computer."""
    host = headers.get("host")
    return headers.get("origin") not in (None, f"http://{host}", f"https://{host}")


def with_early_scripts(app: ASGIApp) -> ASGIApp:
    """Puts scripts in the page's head, because they must run before Streamlit connects or changes the URL.

    It also names Plotly there, which the browser then loads while the session is being read.
    """

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not Headers(scope=scope).get("accept", "").startswith("text/html"):
            await app(scope, receive, send)
            return
        for name in ("accept-encoding", "if-none-match", "if-modified-since"):
            del MutableHeaders(scope=scope)[name]
        is_page = False

        async def send_with_script(message: Message) -> None:
            nonlocal is_page
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                is_download = scope["path"].startswith("/media/")
                if is_page := headers.get("content-type", "").startswith("text/html") and not is_download:
                    del headers["content-length"]
            elif is_page and "body" in message:
                message["body"] = (
                    message["body"].replace(_END, _STYLES + _END).replace(_HEAD, _HEAD + _SCRIPTS + _PLOTLY_LINKS, 1)
                )
            await send(message)

        await app(scope, receive, send_with_script)

    return serve


def _keep_replies_over_reruns() -> None:
    """A run that starts makes Streamlit discard its unsent messages, even the reply that an upload or download awaits.

    The browser never asks again, so the file would be lost in silence. Streamlit has no setting for what it keeps.
    """
    names, kept = vars(forward_msg_queue), "_LIFECYCLE_MSG_TYPES"
    names[kept] = {*names.get(kept, ()), "file_urls_response", "backend_operation_response"}


async def _sweep_tabs() -> None:
    server = runtime.get_instance()
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        TABS.sweep(time.monotonic(), server.is_active_session, server.close_session)


def _prepare() -> None:
    """Uses the time that the browser takes to load the page."""
    # Streamlit would first search every module to see if it runs in a REPL, which takes as long as drawing a page.
    delta_generator._use_warning_has_been_displayed = True
    importlib.import_module("ctxscope.dashboard.shell")
    from ctxscope.dashboard import shared_read

    if failure := shared_read.begin(launch.ARGUMENTS.paths, launch.ARGUMENTS.options).wait_for_failure():
        click.echo(f"Error: {plain(failure)}\nYou can open another file in the browser.", err=True)
    counting_process.end_unused()


@asynccontextmanager
async def _while_serving(app: st.App) -> AsyncIterator[None]:
    _keep_replies_over_reruns()
    sweeper = asyncio.create_task(_sweep_tabs())
    threading.Thread(target=_prepare, daemon=True).start()
    if not st.get_option("server.headless"):
        address = f"http://{st.get_option('server.address')}:{st.get_option('server.port')}"
        asyncio.get_running_loop().run_in_executor(None, cli_util.open_browser, address)
    yield
    sweeper.cancel()


app = st.App(
    launch.MAIN, lifespan=_while_serving, middleware=[Middleware(own_origin_only), Middleware(with_early_scripts)]
)
