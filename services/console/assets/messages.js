// Short messages in a corner. Each belongs to one screen, and never shows on another.
import { fill, h } from "./dom.js";

const shownMs = 5000;
const slowMs = 3000;

const latest = h("div");
const waiting = h("div", "toast warn");
export const toasts = h("div", { class: "toasts", "aria-live": "polite" }, waiting, latest);

let screen = "";
let slowRequests = 0;
/**
 * Messages for screens that the user is not on.
 * @type {Map<string, Parameters<Say>>}
 */
const kept = new Map();
addEventListener("keychange", () => kept.clear());

/**
 * Bad news stays until it is dismissed or replaced.
 * @type {Say}
 */
function show(message, tone = "good") {
  const dismiss = h("button", "button small", "Dismiss");
  const shown = h("div", `toast ${tone}`, h("span", {}, message), tone !== "good" && dismiss);
  dismiss.addEventListener("click", () => shown.remove());
  fill(latest, shown);
  if (tone === "good") setTimeout(() => shown.remove(), shownMs);
}

/**
 * Removes the last screen's message, and shows the one that waits for this screen.
 * @param {string} route
 */
export function showMessagesOf(route) {
  screen = route;
  fill(latest);
  const message = kept.get(route);
  kept.delete(route);
  if (message) show(...message);
}

/**
 * Returns the function that shows a message on a screen: now if the user is there, and otherwise at the next visit.
 * @param {string} [route] The present screen, unless given.
 * @returns {Say}
 */
export const sayOn = (route = screen) => (message, tone) => {
  if (route === screen) show(message, tone);
  else kept.set(route, [message, tone]);
};

/**
 * Tells the user while an answer is slow.
 * @template T
 * @param {Promise<T>} answer
 */
export async function waitFor(answer) {
  /** @param {number} change */
  const count = (change) => {
    slowRequests += change;
    fill(waiting, slowRequests > 0 && "The server is slow to answer. Still waiting…");
  };
  let slow = false;
  const timer = setTimeout(() => {
    slow = true;
    count(1);
  }, slowMs);
  try {
    return await answer;
  } finally {
    clearTimeout(timer);
    if (slow) count(-1);
  }
}
