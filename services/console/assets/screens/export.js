import { encodeQuery, follow, get, repeat, write } from "../api.js";
import { ask, button, copyable, toast } from "../controls.js";
import { code, fileLink, fill, h, link, muted } from "../dom.js";
import { duckDBQuery } from "../duckdb.js";
import { badge, bytes, count, duration, plural, time, words } from "../format.js";
import { backTo, card, facts, failure, figures, heading, loading, state } from "../layout.js";
import { slicedTable } from "../tables.js";
import { formatOf, progressBar, sizeOf } from "./exports.js";

const linkCheckMs = 2000;
// Links are renewed halfway through their life, and at least this often in case this computer's clock is slow.
const longestLinkAgeMs = 300_000;

/** @type {Column<Part>[]} */
const partColumns = [
  { title: "File", cell: ({ url, file, index }) => (url ? fileLink(url, file ?? `Part ${index}`) : muted(`Part ${index}`)) },
  { title: "Status", style: "wide", cell: ({ status }) => badge(status) },
  { title: "Records", style: "wide number", cell: ({ url, records }) => url && count(records) },
  { title: "Size", style: "number", cell: (part) => part.url && bytes(part.bytes) },
  { title: "SHA-256", style: "wide number", cell: ({ sha256 }) =>
    sha256 && muted(h("code", { title: sha256 }, `${sha256.slice(0, 10)}…`)) },
];

/** @param {Export} job */
function partMap({ parts }) {
  const legend = [...new Set(parts.map((part) => part.status))].map((name) =>
    h("span", {}, h("i", name.toLowerCase()),
      `${count(parts.filter((part) => part.status === name).length)} ${words(name).toLowerCase()}`));
  const cells = parts.map((part) => h("i", {
    class: part.status.toLowerCase(),
    title: part.file ? `${part.file}: ${plural(part.records, "record")}, ${bytes(part.bytes)}` : words(part.status),
  }));
  return [h("div", { class: `map ${parts.length > 100 ? "dense" : ""}`, "aria-hidden": "true" }, cells), h("div", "legend", legend)];
}

/** @param {Export} job */
function outcome({ status, error, digest, state: whole, request, sequence }) {
  if (error) return h("p", "notice bad", error.message);
  if (status === "CANCELLED") return h("p", "notice plain", "The export was cancelled, so its ready parts are not a whole snapshot.");
  if (status === "QUEUED") return h("p", "notice plain", "Waiting to start. The snapshot's position is already fixed.");
  return status === "COMPLETED" && !request.filter && !request.since && digest === whole.digest &&
    h("p", "notice good", `Provably whole: the files' digest equals the server's at sequence ${count(sequence)}.`);
}

/**
 * @param {Export} job
 * @param {Me} me
 */
function snapshotFacts(job, me) {
  const { filter, fields, since, callbackUrl } = job.request;
  // The content digest is that of all orders, so beside the digest of a selection it would mislead.
  const holdsEveryByte = job.digest && !filter && !fields && !since;
  return facts(
    ["Format", formatOf(job)],
    ["Filter", filter ? Object.entries(filter).map(([name, value]) => h("div", {}, muted(`${name} `), value)) : "None"],
    ["Fields", fields?.join(", ")], ["Since", since && code(since)], ["Taken (UTC)", time(job.snapshotAt)],
    ["Sequence", count(job.sequence)],
    ["Feed cursor", code(job.feedCursor)], ["Digest", job.digest && code(job.digest)],
    ["Content digest", holdsEveryByte && job.state.contentDigest && code(job.state.contentDigest)],
    ["Kept until", job.finishedAt && time(job.expiresAt)],
    ["Callback", callbackUrl],
    ["Webhooks", job.finishedAt && me.scopes.includes("webhooks") &&
      link(`deliveries${encodeQuery({ exportId: job.id })}`, "See deliveries")]);
}

/** @param {Export} job */
function duckDBCard(job) {
  if (job.status === "COMPLETED" && job.request.format === "csv" && job.request.escapeFormulas !== false) {
    return card("Query it with DuckDB", [h("p", "muted",
      "This CSV is escaped for spreadsheets, which changes some text. Export exact CSV or Parquet to query it.")]);
  }
  const query = job.status === "COMPLETED" && duckDBQuery(job);
  return query && card("Query it with DuckDB", [copyable("the DuckDB query", query),
    h("p", "footnote muted", "Anyone with this line can read the files until ", time(job.parts[0].urlExpiresAt), " UTC.")]);
}

/** @param {Visit} visit */
export function exportScreen({ id, back, me, signal }) {
  const path = `exports/${id}`;
  const [element, top, progress, query, side] = [h("div", {}, loading()), h("div"), h("div"), h("div"), h("div")];
  const offline = h("p", { class: "notice warn", role: "status" });
  const parts = slicedTable(partColumns, state("No files", "Files are listed here as they are written. An export of no orders has none."));
  const page = h("div", {}, top, offline, progress, h("div", "columns", h("div", {}, query, card("Files", parts.element)), side));
  const ended = new AbortController();
  let renewAt = Infinity;

  const cancel = button("Cancel export", async () => {
    if (await ask("Cancel this export?", "Its ready parts stay, but it cannot be resumed.",
      "Cancel export")) show(await write("POST", `${path}/cancellation`));
  });
  const remove = button("Delete", async () => {
    if (!(await ask("Delete this export?", "Its files are removed for good.", "Delete export"))) return;
    await write("DELETE", path);
    toast("Deleted the export.");
    location.hash = "#/exports";
  });
  const title = h("span", { role: "status" });
  const actions = h("span", "actions");
  fill(top, heading(["Export", title], code(id), actions));

  /** @param {Export} job */
  function show(job) {
    if (ended.signal.aborted && !job.finishedAt) return;
    if (job.finishedAt) ended.abort();
    const expiry = job.parts[0]?.urlExpiresAt;
    renewAt = Date.now() + Math.min(longestLinkAgeMs, expiry ? (Date.parse(expiry) - Date.now()) / 2 : Infinity);
    const { partsDone, partsTotal, records } = job.progress;
    if (title.textContent !== words(job.status)) fill(title, badge(job.status));
    // Putting the button back at each event would lose a click that is under way.
    if (job.finishedAt) fill(actions, remove, job.manifestUrl && fileLink(job.manifestUrl, "Download manifest", "button"));
    else if (!actions.contains(cancel)) fill(actions, cancel);
    fill(progress, outcome(job),
      figures(["Records", count(records)], ["Parts", `${count(partsDone)} of ${count(partsTotal)}`], ["Size", sizeOf(job)],
        ["Took", job.startedAt && job.finishedAt ? duration(Date.parse(job.finishedAt) - Date.parse(job.startedAt)) : "—"]),
      card("", h("div", "progress", progressBar(job), partMap(job))));
    fill(query, duckDBCard(job));
    fill(side, card("Snapshot", snapshotFacts(job, me)));
    parts.show(job.parts);
    if (!element.contains(page)) fill(element, page);
  }

  /** @param {unknown} error */
  function fail(error) {
    renewAt = Infinity;
    fill(element, card("", failure(error, () => location.reload())));
  }
  const load = () => get(path, signal).then(show);
  load().then(() => follow(() => `${path}/events`, AbortSignal.any([signal, ended.signal]),
    (/** @type {Export | Heartbeat} */ message) => "id" in message && show(message),
    (connected) => fill(offline, !connected && "The connection was lost. Connecting again…"))).catch(fail);
  void repeat(linkCheckMs, signal, () => (Date.now() > renewAt ? load().catch(fail) : undefined));
  return [backTo(back, "Exports"), element];
}
