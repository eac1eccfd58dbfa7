// Plotly takes a browser most of a second to start. That is done here while the server draws the first page.
{
  const EVERY_MS = 20;
  const waiting = setInterval(() => {
    if (!document.querySelector('.stApp[data-test-connection-state="CONNECTED"]')) return;
    clearInterval(waiting);
    for (const link of document.querySelectorAll("link[data-plotly]")) {
      import(link.href).then(() => dispatchEvent(new Event("plotly-started")));
    }
  }, EVERY_MS);
}
