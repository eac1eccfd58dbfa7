// Streamlit draws each new figure unseen and without a width, and then draws a copy that has one. Here the first
// drawing gets that width, and the second is skipped if the figure is then the same.
addEventListener("plotly-started", () => {
  const { react } = window.Plotly;
  const firstDrawings = new WeakMap();
  const asText = ({ data, layout: { width, ...layout }, config }) => JSON.stringify([data, layout, width, config]);

  window.Plotly.react = (plot, figure, ...rest) => {
    if (figure.layout && !plot._fullLayout) {
      const width = figure.layout.width ?? (plot.clientWidth || undefined);
      figure = { ...figure, layout: { ...figure.layout, width } };
      firstDrawings.set(plot, asText(figure));
    } else if (figure.layout && firstDrawings.has(plot)) {
      const isCopy = firstDrawings.get(plot) === asText(figure);
      firstDrawings.delete(plot);
      if (isCopy) return Promise.resolve(plot);
    }
    return react(plot, figure, ...rest);
  };
});
