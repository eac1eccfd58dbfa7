// Asks the server whether the session's files have changed.
const EVERY_MS = 2000;
const AFTER_INPUT_MS = 1000;
const SLOW_MS = 4000;
const RESTS_A_DRAWING = 3;
const RUNNING = '.stApp:not([data-test-script-state="notRunning"])';
const FIELDS = "input:not([type=checkbox], [type=radio], [type=file]), textarea";

export default function ({ data, setTriggerValue }) {
  // Streamlit calls this again whenever `data` changes, and `memory` lasts from one time to the next.
  const memory = (window.ctxscopeFollowing ??= {});
  memory.stop?.();
  const listening = new AbortController();
  const on = (name, handler) => document.addEventListener(name, handler, { capture: true, signal: listening.signal });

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
  memory.stop = () => {
    clearInterval(timer);
    listening.abort();
  };
  return () => {
    memory.stop();
    delete window.ctxscopeFollowing;
  };
}
