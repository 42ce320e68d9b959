import { repeat, write } from "../api.js";
import { form, input, select } from "../controls.js";
import { h, link, muted } from "../dom.js";
import { badge, bytes, count, shortID, time } from "../format.js";
import { card, heading, state } from "../layout.js";
import { collection } from "../tables.js";
import { orderFilters } from "./orders.js";

const refreshMs = 2000;

/** @type {Record<string, string>} */
const formats = { jsonl: "JSON Lines", csv: "CSV", parquet: "Parquet" };

/** @param {Export} job */
export const formatOf = ({ request: { format, compression } }) =>
  [formats[format] ?? format, compression !== "none" && muted(` ${compression}`)];

/** @param {Export} job */
export const sizeOf = ({ parts }) => bytes(parts.reduce((sum, part) => sum + part.bytes, 0));

/** @param {Export} job */
export function progressBar({ status, progress: { partsDone, partsTotal } }) {
  const done = status === "COMPLETED" ? 1 : partsDone / (partsTotal || 1);
  return h("progress", { value: String(done), class: status.toLowerCase(), "aria-label": "Parts written" });
}

/** @type {Column<Export>[]} */
const columns = [
  { title: "Export", cell: ({ id }) => link(`exports/${id}`, shortID(id)) },
  { title: "Status", cell: ({ status }) => badge(status) },
  { title: "Progress", style: "wide", cell: progressBar },
  { title: "Format", style: "wide", cell: formatOf },
  { title: "Records", style: "number", cell: ({ progress }) => count(progress.records) },
  { title: "Size", style: "wide number", cell: sizeOf },
  { title: "Created (UTC)", style: "wide number", cell: ({ createdAt }) => time(createdAt) },
];

/** @param {AbortSignal} signal */
const startForm = (signal) => form([
  select("Format", "format", Object.entries(formats)),
  select("Compression", "compression", [["gzip", "gzip"], ["zstd", "zstd"], ["none", "None"]]),
  select("CSV text", "text", [["safe", "Safe for spreadsheets"], ["exact", "Exact, for programs"]]),
  orderFilters(),
  input("Callback URL (optional)", "callbackUrl", { type: "url", placeholder: "https://example.com/hooks" }),
], "Start export", async ({ format, compression, text, callbackUrl, ...filter }) => {
  const escapeFormulas = format === "csv" && text === "exact" ? false : undefined;
  /** @type {Export} */
  const job = await write("POST", "exports", { body: { format, compression, escapeFormulas, callbackUrl, filter } });
  if (!signal.aborted) location.hash = `#/exports/${job.id}`;
});

/** @param {Visit} visit */
export function exportsScreen(visit) {
  let running = false;
  const jobs = collection(visit, {
    path: "exports", columns,
    empty: state("No exports yet", "Start one above. Without filters it holds every order."),
    seen: (rows) => (running = rows.some((job) => !job.finishedAt)),
  });
  void repeat(refreshMs, visit.signal, () => (running ? jobs.reload({ quiet: true }) : undefined));
  return [
    heading("Exports", "Exact snapshots of the orders as files, taken while writes go on."),
    card("New export", startForm(visit.signal)), card("Recent exports", jobs.element),
  ];
}
