// The blocks that screens are made of, with their loading, empty and error states.
import { ApiError, repeat } from "./api.js";
import { code, fill, h, link } from "./dom.js";
import { explain } from "./problems.js";

const refreshMs = 2000;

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

export const loading = () =>
  h("div", { class: "loading", role: "status", "aria-label": "Loading" }, h("i"), h("i"), h("i"), h("i"));

/**
 * @param {string} tone
 * @param {Content[]} content
 */
export const notice = (tone, ...content) => h("p", `notice ${tone}`, content);

/**
 * Each failure's title and, where trying again cannot help, what does.
 * @type {Record<string, string[]>}
 */
const failures = {
  UNREACHABLE: ["No answer from the server"],
  RATE_LIMITED: ["Too many requests"],
  CURSOR_EXPIRED: ["This position has expired"],
  NOT_FOUND: ["Not found", "It may have been deleted, or belong to another account. Go back to the list."],
  FORBIDDEN: ["This API key may not see this", "Sign in with another key."],
  INVALID_PARAMETER: ["The filters are not valid", "Change them and search again."],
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
 * A part of a screen that shows what it loads, and keeps it up to date. Of overlapping loads the last one wins. An
 * unchanged answer is not drawn again, so that polling disturbs no selection.
 * @template T
 * @param {AbortSignal} signal
 * @param {() => Promise<T>} load
 * @param {(loaded: T) => Content} draw
 * @param {() => Promise<unknown>} [probe] A cheap request whose answer changes whenever that of `load` may have.
 */
export function region(signal, load, draw, probe) {
  const content = h("div", {}, loading());
  const stale = h("p", { class: "notice warn stale", role: "status" });
  const element = h("div", "region", content, stale);
  let latest = 0;
  let drawn = "";
  let failed = "";
  let probed = "";

  /** @param {boolean} quiet Whether the user did not ask for it. */
  async function update(quiet) {
    const request = ++latest;
    const current = () => request === latest && !signal.aborted;
    try {
      const mark = quiet && probe ? JSON.stringify(await probe()) : "";
      const loaded = mark && mark === probed ? undefined : await load();
      if (!current()) return;
      const answer = loaded === undefined ? drawn : JSON.stringify(loaded);
      if (loaded !== undefined && (!quiet || answer !== drawn)) fill(content, draw(loaded));
      [drawn, probed, failed] = [answer, mark, ""];
      fill(stale);
    } catch (error) {
      if (current()) showFailure(error, quiet);
    }
    if (current()) element.ariaBusy = null;
  }

  /**
   * @param {unknown} error
   * @param {boolean} quiet
   */
  function showFailure(error, quiet) {
    const passing = error instanceof ApiError && error.passing;
    if (quiet && drawn && passing) return fill(stale, `This may be out of date. ${explain(error)}`);
    if (!quiet || failed !== String(error)) fill(content, failure(error, reload));
    [drawn, probed, failed] = ["", "", String(error)];
    fill(stale);
  }

  function reload() {
    element.ariaBusy = "true";
    return update(false);
  }
  const loaded = reload();
  void repeat(refreshMs, signal, () => element.ariaBusy || update(true));
  return { element, reload, loaded };
}
