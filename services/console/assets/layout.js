// The blocks that screens are made of, with their loading, empty and error states.
import { ApiError } from "./api.js";
import { code, fill, h, link } from "./dom.js";

/**
 * @param {Content} title
 * @param {Content} lead
 * @param {Content[]} actions
 */
export const heading = (title, lead, ...actions) =>
  h("header", "heading", h("div", {}, h("h1", {}, title), h("p", "muted", lead)), h("div", "actions", actions));

/**
 * @param {string} route
 * @param {string} title
 */
export const backTo = (route, title) => h("p", "back", link(route, `← ${title}`));

/**
 * @param {Content} title
 * @param {Content} body
 * @param {Content[]} actions
 */
export const card = (title, body, ...actions) =>
  h("section", "card", title && h("header", {}, h("h2", {}, title), h("div", "actions", actions)), body);

/** @param {[string, Content][]} pairs */
const terms = (pairs) => pairs.map(([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value)));

/**
 * A list of named values, without the unset ones.
 * @param {[string, Content][]} pairs
 */
export const facts = (...pairs) => h("dl", "facts", terms(pairs));

/** @param {[string, Content][]} pairs */
export const figures = (...pairs) => h("dl", "figures", terms(pairs));

/**
 * @param {string} title
 * @param {Content[]} advice
 */
export const state = (title, ...advice) => h("div", "state", h("h2", {}, title), advice.map((line) => line && h("p", {}, line)));

export const loading = () => h("div", { class: "loading", role: "status", "aria-label": "Loading" }, h("i"), h("i"), h("i"), h("i"));

/** @param {unknown} error */
export function explain(error) {
  if (error instanceof ApiError) {
    const { details, message } = error.problem;
    return details?.length ? details.map(({ field, reason }) => (field ? `${field}: ${reason}` : reason)).join("; ") : message;
  }
  reportError(error);
  return "The console failed. Reload the page.";
}

/**
 * Each failure's title and, where trying again cannot help, what does.
 * @type {Record<string, string[]>}
 */
const failures = {
  UNREACHABLE: ["No answer from the server"],
  RATE_LIMITED: ["Too many requests"],
  CURSOR_EXPIRED: ["This position has expired"],
  NOT_FOUND: ["Not found", "It may have been deleted, or belong to another tenant. Go back to the list."],
  INVALID_PARAMETER: ["The filters are not valid", "Change them and filter again."],
  INVALID_CURSOR: ["This page cannot be found", "Choose the screen in the menu to start from its first page."],
  EXPORT_EXPIRED: ["This export has expired", "Go back to the list to start a new one."],
};

/**
 * @param {unknown} error
 * @param {() => void} retry
 */
export function failure(error, retry) {
  const problem = error instanceof ApiError ? error.problem : undefined;
  const again = h("button", "button", "Try again");
  again.addEventListener("click", () => retry());
  const [title = "Something went wrong", advice] = failures[problem?.code ?? ""] ?? [];
  const shown = state(title, explain(error), advice ?? again,
    problem?.code === "INTERNAL" && problem.traceId && ["Trace ", code(problem.traceId)]);
  shown.classList.add("failure");
  shown.role = "alert";
  return shown;
}

/**
 * A part of a screen that shows what it loads. Of overlapping loads the last one wins, and an unchanged answer is not
 * drawn again, so that polling disturbs no selection.
 * @template T
 * @param {AbortSignal} signal
 * @param {() => Promise<T>} load
 * @param {(loaded: T) => Content} draw
 */
export function region(signal, load, draw) {
  const element = h("div", "region", loading());
  let latest = 0;
  let drawn = "";
  /** @param {{quiet?: boolean}} [options] A quiet reload shows no sign of waiting. */
  async function reload({ quiet } = {}) {
    const request = ++latest;
    const current = () => request === latest && !signal.aborted;
    if (!quiet) element.ariaBusy = "true";
    try {
      const loaded = await load();
      const answer = JSON.stringify(loaded);
      if (current() && (!quiet || answer !== drawn)) {
        fill(element, draw(loaded));
        drawn = answer;
      }
    } catch (error) {
      if (current() && (!quiet || drawn !== String(error))) {
        fill(element, failure(error, () => reload()));
        drawn = String(error);
      }
    }
    if (current()) element.ariaBusy = null;
  }
  void reload();
  return { element, reload };
}
