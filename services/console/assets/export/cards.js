// The cards that show one export.
import { encodeQuery } from "../api.js";
import { copyable } from "../controls.js";
import { code, fileLink, h, link, muted } from "../dom.js";
import { duckDBQueries } from "../duckdb.js";
import { badge, bytes, count, duration, plural, time, words } from "../format.js";
import { card, facts, notice, state } from "../layout.js";
import { explainFailedExport } from "../problems.js";
import { formatOf, progressBar, sizeOf } from "./words.js";

/** @type {Column<Part>[]} */
export const partColumns = [
  { title: "File", cell: ({ url, file, index }) => (url ? fileLink(url, file ?? `Part ${index}`) : muted(`Part ${index}`)) },
  { title: "Status", cell: ({ status }) => badge(status) },
  { title: "Orders", style: "number titled", cell: ({ url, records }) => url && count(records) },
  { title: "Size", style: "number", cell: (part) => part.url && bytes(part.bytes) },
  { title: "SHA-256", style: "number titled", cell: ({ sha256 }) =>
    sha256 && muted(h("code", { title: sha256 }, `${sha256.slice(0, 10)}…`)) },
];

/** @param {Export} job */
function partMap({ parts }) {
  const legend = [...new Set(parts.map((part) => part.status))].map((name) =>
    h("span", {}, h("i", name.toLowerCase()),
      `${count(parts.filter((part) => part.status === name).length)} ${words(name).toLowerCase()}`));
  const cells = parts.map((part) => h("i", {
    class: part.status.toLowerCase(),
    title: part.file ? `${part.file}: ${plural(part.records, "order")}, ${bytes(part.bytes)}` : words(part.status),
  }));
  const style = parts.length > 100 ? "map dense" : "map";
  return [h("div", { class: style, "aria-hidden": "true" }, cells), h("div", "legend", legend)];
}

/** @param {string} text */
const shellWord = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

/**
 * One command for all the files, which a browser can only save one by one.
 * @param {Export} job
 */
function downloadCommand({ parts, manifestUrl }) {
  const files = [...parts, { file: "manifest.json", url: manifestUrl }];
  const lines = files.map(({ file = "", url }) => `  -o ${shellWord(file)} ${shellWord(url ?? "")}`);
  return ["curl --fail --no-progress-meter --parallel", ...lines].join(" \\\n");
}

/** @param {Export} job */
function download(job) {
  const { parts, recordCount, deletedCount, request, digest, state: whole } = job;
  const orders = plural(recordCount ?? 0, "order") + (deletedCount ? ` and ${plural(deletedCount, "deletion")}` : "");
  if (!recordCount && !deletedCount) return state("No order matches", "Start a new export with other days or fewer filters.");
  const checked = !request.filter && !request.since && digest === whole.digest &&
    h("p", "muted", "Checked: it holds every order exactly once.");
  const [{ url = "" }] = parts;
  return h("div", "download", h("h2", {}, `${orders} in ${parts.length === 1 ? "one file" : plural(parts.length, "file")}`),
    h("p", "muted", `${formatOf(job)} · ${sizeOf(job)} · kept until `, time(job.expiresAt), " UTC"),
    parts.length === 1 ? fileLink(url, "Download", "button primary large")
      : [h("p", {}, "This command downloads them all into the present folder:"),
        copyable("the download command", downloadCommand(job))],
    checked);
}

/**
 * The download, or how far the export has come.
 * @param {Export} job
 */
export function outcomeCard(job) {
  const { status, error, progress: { partsDone, partsTotal, records } } = job;
  if (status === "COMPLETED") return card("", download(job));
  return [
    error && notice("bad", explainFailedExport(error)),
    status === "CANCELLED" && notice("plain", "The export was cancelled, so its files do not hold all the orders."),
    status === "QUEUED" && notice("plain", "Waiting to start. It will hold the orders as they stood when you asked for it."),
    card("", h("div", "progress",
      h("strong", {}, `${plural(records, "order")} written, in ${count(partsDone)} of ${plural(partsTotal, "file")}`),
      progressBar(job), partMap(job))),
  ];
}

/**
 * @param {Export} job
 * @param {Me} me
 */
export function detailsCard(job, me) {
  const { filter, fields, since, callbackUrl, compression, format, rows, escapeFormulas } = job.request;
  const { startedAt, finishedAt, progress: { partsReused }, parts } = job;
  // The content digest is that of all orders, so beside the digest of a selection it would mislead.
  const holdsEveryByte = job.digest && !filter && !fields && !since;
  return card("Details", facts(
    ["Format", [formatOf(job), compression && compression !== "none" && muted(` ${compression}`)]],
    ["Rows", format === "csv" && (rows === "orders" ? "One for each order" : "One for each item")],
    ["Text", format === "csv" && (escapeFormulas === false ? "Exact" : "Safe for spreadsheets")],
    ["Fields", fields?.join(", ")], ["Started", time(job.createdAt)],
    ["Took", startedAt && finishedAt && duration(Date.parse(finishedAt) - Date.parse(startedAt))],
    ["Reused", !!partsReused && `${count(partsReused)} of ${plural(parts.length, "file")}, unchanged since an earlier export`],
    ["Id", code(job.id)], ["Since", since && code(since)], ["Sequence", count(job.sequence)], ["Feed cursor", code(job.feedCursor)],
    ["Digest", job.digest && code(job.digest)],
    ["Content digest", holdsEveryByte && job.state.contentDigest && code(job.state.contentDigest)],
    ["Manifest", job.manifestUrl && fileLink(job.manifestUrl, "manifest.json")], ["Notifies", callbackUrl],
    ["Webhooks", finishedAt && me.scopes.includes("webhooks") &&
      link(`deliveries${encodeQuery({ exportId: job.id })}`, "See deliveries")]));
}

/** @param {Export} job */
export function duckDBCard(job) {
  const queries = job.status === "COMPLETED" ? duckDBQueries(job) : [];
  const escaped = job.request.format === "csv" && job.request.escapeFormulas !== false;
  return queries.length > 0 && card("Query it with DuckDB", [
    queries.map(({ row, query }) =>
      [h("h3", {}, `A row for each ${row}`), copyable(`the query with a row for each ${row}`, query)]),
    h("p", "footnote muted",
      escaped && "This file is for spreadsheets, so text that looks like a formula starts with an apostrophe. ",
      "Anyone with the query can read the files until ", time(job.parts[0].urlExpiresAt), " UTC."),
  ]);
}
