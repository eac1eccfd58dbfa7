// Asks the server whether the session's files have changed, and keeps each chart's zoom when the session grows.
const EVERY_MS = 2000;
const AFTER_INPUT_MS = 1000;
const SLOW_MS = 4000;
const RESTS_A_DRAWING = 3;
const RUNNING = '.stApp:not([data-test-script-state="notRunning"])';
const MOST_TRIES = 10;
const CHART = '[class*="st-key-chart-"]';
const FIELDS = "input:not([type=checkbox], [type=radio], [type=file]), textarea";

const axesOf = (plot) => Object.entries(plot._fullLayout).filter(([name]) => /^[xy]axis\d*$/.test(name));
const titlesOf = (plot) => String(axesOf(plot).map(([, axis]) => axis.title?.text));

function zoomOf(plot) {
  const isZoomed = ({ range, _rangeInitial0: from, _rangeInitial1: to }) =>
    from !== undefined && (range[0] !== from || range[1] !== to);
  const zoomed = axesOf(plot).filter(([, axis]) => isZoomed(axis));
  return Object.fromEntries(zoomed.map(([name, { range }]) => [`${name}.range`, [...range]]));
}

// Gives a new plot this zoom. Returns an object whose `zoom` stays the plot's own.
function keepZoom(plot, zoom) {
  const isSet = (ranges) => Object.keys(ranges).length > 0;
  const chart = { zoom };
  // Streamlit draws a new chart again once it knows its width, which undoes the zoom.
  let triesLeft = isSet(zoom) ? MOST_TRIES : 0;
  function restore() {
    if (!triesLeft || !plot._fullLayout || isSet(zoomOf(plot))) return;
    triesLeft -= 1;
    window.Plotly.relayout(plot, structuredClone(zoom));
  }
  plot.addEventListener("pointerdown", () => (triesLeft = 0), { capture: true });
  plot.on("plotly_afterplot", () => setTimeout(restore));
  plot.on("plotly_relayout", () => triesLeft || (chart.zoom = zoomOf(plot)));
  restore();
  return chart;
}

export default function ({ data, setTriggerValue }) {
  // Streamlit calls this again whenever `data` changes, and `memory` lasts from one time to the next.
  const memory = (window.ctxscopeFollowing ??= { charts: new Map() });
  memory.stop?.();
  const listening = new AbortController();
  const on = (name, handler) => document.addEventListener(name, handler, { capture: true, signal: listening.signal });

  // Streamlit builds a chart anew when its figure changes, which loses the zoom.
  function keepZooms() {
    for (const plot of document.querySelectorAll(`${CHART} .js-plotly-plot`)) {
      const name = plot.closest(CHART).className.match(/st-key-chart-\S+/)[0];
      const old = memory.charts.get(name);
      if (old?.plot === plot || !plot.on || !plot.querySelector(".main-svg")) continue;
      const [titles, { timesGrown }] = [titlesOf(plot), data];
      const hasGrown = old?.timesGrown < timesGrown && old.titles === titles;
      memory.charts.set(name, Object.assign(keepZoom(plot, hasGrown ? old.zoom : {}), { plot, titles, timesGrown }));
    }
  }

  const isBusy = () =>
    document.hidden ||
    memory.isDragging ||
    performance.now() - memory.inputAt < AFTER_INPUT_MS ||
    memory.typingIn?.isConnected ||
    !getSelection().isCollapsed ||
    document.querySelector(`[role=listbox], ${RUNNING}`);

  // A page that is slow to draw would otherwise be fading and drawing most of the time.
  function isResting() {
    if (memory.page !== location.pathname) Object.assign(memory, { page: location.pathname, drewMs: 0, restMs: 0 });
    memory.drewMs = document.querySelector(RUNNING) ? memory.drewMs + EVERY_MS : 0;
    memory.restMs = memory.drewMs >= SLOW_MS && data.isOn ? RESTS_A_DRAWING * memory.drewMs : memory.restMs - EVERY_MS;
    return memory.restMs > 0;
  }

  on("input", ({ target }) => (memory.typingIn = target.matches?.(FIELDS) ? target : null));
  // Streamlit would send the user's input and a tick as one request, and then run only the tick's part of the page.
  // So a tick waits after any input, and a click waits for a tick that is about to be sent.
  for (const name of ["click", "change", "keydown", "keyup", "pointerup", "focusout", "drop"]) {
    on(name, () => (memory.inputAt = performance.now()));
  }
  on("click", (event) => {
    if (!memory.isTickUnsent) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    setTimeout(() => event.target.dispatchEvent(new MouseEvent("click", event)));
  });
  on("focusout", () => (memory.typingIn = null));
  on("keydown", ({ key, target }) => {
    if (key === "Enter" && target.matches?.("input")) memory.typingIn = null;
  });
  for (const name of ["pointerdown", "pointermove", "pointerup"]) {
    on(name, ({ buttons }) => (memory.isDragging = buttons > 0));
  }

  function tick() {
    setTriggerValue("tick", true);
    memory.isTickUnsent = true;
    setTimeout(() => (memory.isTickUnsent = false)); // Streamlit sends it from a timer that it has just set
  }

  const timer = setInterval(() => isResting() || isBusy() || tick(), EVERY_MS);
  const observer = new MutationObserver(keepZooms);
  observer.observe(document.body, { childList: true, subtree: true });
  keepZooms();
  memory.stop = () => {
    clearInterval(timer);
    listening.abort();
    observer.disconnect();
  };
  return () => {
    memory.stop();
    delete window.ctxscopeFollowing;
  };
}
