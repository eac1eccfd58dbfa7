// Streamlit builds a chart anew when its figure changes. This gives the zoom back if it is only a new version of the
// same chart, because the session has grown or the screen has changed.
const MOST_TRIES = 10;
const CHART = '[class*="st-key-chart-"]';

const axesOf = (plot) => Object.entries(plot._fullLayout).filter(([name]) => /^[xy]axis\d*$/.test(name));
const isSet = (zoom) => Object.keys(zoom).length > 0;

function zoomOf(plot) {
  const isZoomed = ({ range, _rangeInitial0: from, _rangeInitial1: to }) =>
    from !== undefined && (range[0] !== from || range[1] !== to);
  const zoomed = axesOf(plot).filter(([, axis]) => isZoomed(axis));
  return Object.fromEntries(zoomed.map(([name, { range }]) => [`${name}.range`, [...range]]));
}

// Gives a new plot `chart.zoom`, and from then on keeps the user's own zoom there.
function keepZoom(plot, chart) {
  // Streamlit may draw a new chart again once it knows its width, which undoes the zoom.
  let triesLeft = isSet(chart.zoom) ? MOST_TRIES : 0;
  function restore() {
    if (!triesLeft || !plot._fullLayout || isSet(zoomOf(plot))) return;
    triesLeft -= 1;
    window.Plotly.relayout(plot, structuredClone(chart.zoom));
  }
  plot.addEventListener("pointerdown", () => (triesLeft = 0), { capture: true });
  plot.on("plotly_afterplot", () => setTimeout(restore));
  plot.on("plotly_relayout", () => triesLeft || (chart.zoom = zoomOf(plot)));
  restore();
}

export default function () {
  // The old plot can stay on the page for a moment beside the new one, so each is taken up only once.
  const memory = (window.ctxscopeKeptZooms ??= { seen: new WeakSet(), charts: new Map() });
  const { seen, charts } = memory;

  function takeUpNewPlots() {
    if (memory.page !== location.pathname) charts.clear();
    memory.page = location.pathname;
    const { opened, version } = document.querySelector("[data-opened]")?.dataset ?? {};
    for (const plot of document.querySelectorAll(`${CHART} .js-plotly-plot`)) {
      if (seen.has(plot) || !plot.on || !plot.querySelector(".main-svg")) continue;
      seen.add(plot);
      const name = plot.closest(CHART).className.match(/st-key-chart-\S+/)[0];
      const subject = String([opened, axesOf(plot).map(([, axis]) => axis.title?.text)]);
      const old = charts.get(name);
      const isNewVersion = old?.subject === subject && old.version !== version;
      charts.set(name, { subject, version, zoom: isNewVersion ? old.zoom : {} });
      keepZoom(plot, charts.get(name));
    }
  }

  const observer = new MutationObserver(takeUpNewPlots);
  observer.observe(document.body, { childList: true, subtree: true });
  takeUpNewPlots();
  return () => observer.disconnect();
}
