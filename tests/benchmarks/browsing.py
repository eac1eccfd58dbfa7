"""What the dashboard's benchmarks share: a browser, a server, a bare page to compare with, and a stopwatch."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from ctxscope.dashboard.launch import FLAGS
from tests.benchmarks.measuring import CTXSCOPE
from tests.browser.conftest import BROWSERS, free_port, wait_until_listening

_TIME_A_CLICK = """async (element, chart) => {
    const frame = () => new Promise(requestAnimationFrame);
    const title = () => {
        const plot = document.querySelector(`:is(${chart}) .js-plotly-plot:has(.main-svg)`);
        return plot?.checkVisibility({visibilityProperty: true}) && plot.layout.meta.title;
    };
    const before = title(), start = performance.now();
    element.click();
    while (!title() || title() === before) {
        if (performance.now() - start > 300000) throw new Error(`The chart still shows ${before}`);
        await frame();
    }
    await frame();
    return (performance.now() - start) / 1000;
}"""


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=next(filter(None, map(shutil.which, BROWSERS)), None))
        yield browser
        browser.close()


@contextmanager
def new_page(browser):
    with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
        page.set_default_timeout(300_000)
        yield page


def dashboard(path):
    return _served(*CTXSCOPE, path, "--no-browser", "--port")


def bare_page(figures_file):
    script = Path(__file__).with_name("ready_chart.py")
    streamlit = sys.executable, "-m", "streamlit", "run", script, figures_file
    return _served(*streamlit, *FLAGS, "--server.headless=true", "--server.port")


def save_figures(path, figures):
    """For `bare_page`, by the label of the switch that shows each."""
    path.write_text(json.dumps({label: figure.to_json() for label, figure in figures.items()}), encoding="utf-8")
    return path


@contextmanager
def _served(*command):
    """The command ends with its option for the port."""
    port = free_port()
    with subprocess.Popen([*command, str(port)], stdout=subprocess.DEVNULL) as process:
        try:
            wait_until_listening(process, port)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()  # it may still be filling in the rest of a page


def time_a_click(page, element, chart):
    """Once the page is at rest, the seconds from a click until the selector `chart` holds a new chart."""
    page.locator(".js-fill").first.wait_for(state="attached")
    for _ in range(2):
        page.locator("[data-test-script-state=notRunning]").wait_for(state="attached")
        page.wait_for_timeout(500)
    return element.evaluate(_TIME_A_CLICK, chart)
