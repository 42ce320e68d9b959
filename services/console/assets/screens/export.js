import { ApiError, follow, get, repeat, write } from "../api.js";
import { askingButton } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { detailsCard, duckDBCard, outcomeCard, partColumns } from "../export/cards.js";
import { contentOf, statusOf } from "../export/words.js";
import { backTo, card, failure, heading, loading, state } from "../layout.js";
import { sayOn } from "../messages.js";
import { slicedTable } from "../tables.js";

const linkCheckMs = 2000;
// Links are renewed halfway through their life, and at least this often, as the export may have been deleted.
const longestLinkAgeMs = 60_000;

/** @param {Visit} visit */
export function exportScreen({ id, route, back, me, signal, open }) {
  const path = `exports/${id}`;
  const [element, outcome, query, side] = [h("div", {}, loading()), h("div"), h("div"), h("div", "side")];
  const [status, content, actions] = [h("span", { role: "status" }), h("span"), h("span", "actions")];
  const offline = h("p", { class: "notice warn", role: "status" });
  const parts = slicedTable(partColumns, state("No files", "Files are listed here as they are written."));
  const files = card("Files", parts.element);
  const page = h("div", {}, heading(["Export", status], content, actions), offline,
    h("div", "columns", h("div", {}, outcome, query, files), side));
  const ended = new AbortController();
  let renewAt = Infinity;

  const cancel = askingButton("Cancel export", () => ({
    title: "Cancel this export?", effect: "The files that are ready stay, but it cannot be resumed.",
    verb: "Cancel export", danger: true,
  }), async () => show(await write("POST", `${path}/cancellation`)));
  const remove = askingButton("Delete", () => ({
    title: "Delete this export?", effect: "Its files are removed for good. The orders stay.", verb: "Delete export", danger: true,
  }), async () => {
    await write("DELETE", path);
    sayOn("exports")("Deleted the export.");
    open("exports");
  });

  /** @param {Export} job */
  function show(job) {
    if (ended.signal.aborted && !job.finishedAt) return;
    if (job.finishedAt) ended.abort();
    const expiry = job.parts[0]?.urlExpiresAt;
    renewAt = Date.now() + Math.min(longestLinkAgeMs, expiry ? (Date.parse(expiry) - Date.now()) / 2 : Infinity);
    const [shownStatus, action] = [statusOf(job), job.finishedAt ? remove : cancel];
    if (status.textContent !== shownStatus.textContent) fill(status, shownStatus);
    // Putting the button back at each event would lose a click that is under way.
    if (!actions.contains(action)) fill(actions, action);
    fill(content, contentOf(job));
    fill(outcome, outcomeCard(job));
    fill(query, duckDBCard(job));
    fill(side, detailsCard(job, me));
    parts.show(job.parts);
    files.hidden = job.parts.length <= 1;
    if (!element.contains(page)) fill(element, page);
  }

  /** @param {unknown} error */
  function fail(error) {
    if (!(error instanceof ApiError && error.passing)) renewAt = Infinity;
    fill(element, card("", failure(error, () => open(route))));
  }
  const load = () => get(path, signal).then(show);
  load().then(() => follow(() => `${path}/events`, AbortSignal.any([signal, ended.signal]),
    (/** @type {Export | Heartbeat} */ message) => "id" in message && show(message),
    (connected) => fill(offline, !connected && "The connection was lost. Connecting again…"))).catch(fail);
  void repeat(linkCheckMs, signal, () => Date.now() > renewAt && load().catch(fail));
  return [backTo(back, "Exports"), element];
}
