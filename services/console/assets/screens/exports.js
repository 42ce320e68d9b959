import { get } from "../api.js";
import { collection } from "../collection.js";
import { link } from "../dom.js";
import { exportForm } from "../export/form.js";
import { contentOf, formatOf, progressBar, sizeOf, statusOf } from "../export/words.js";
import { count, time } from "../format.js";
import { card, heading, state } from "../layout.js";

/** @type {Column<Export>[]} */
const columns = [
  { title: "Export", style: "wrap", cell: (job) => link(`exports/${job.id}`, contentOf(job)) },
  { title: "Status", style: "main", cell: (job) => [statusOf(job), !job.finishedAt && progressBar(job)] },
  { title: "Format", cell: formatOf },
  { title: "Orders", style: "number titled", cell: (job) => count(job.recordCount ?? job.progress.records) },
  { title: "Size", style: "number", cell: sizeOf },
  { title: "Started (UTC)", style: "number", cell: ({ createdAt }) => time(createdAt) },
];

/**
 * Links differ in every answer, which would draw an unchanged list again.
 * @param {Export} job
 * @returns {Export}
 */
const withoutLinks = (job) =>
  ({ ...job, eventsUrl: "", manifestUrl: null, parts: job.parts.map(({ url, urlExpiresAt, ...part }) => part) });

/** @param {Visit} visit */
export function exportsScreen(visit) {
  /** @type {(query: Query) => Promise<Page<Export>>} */
  const source = (query) => get("exports", visit.signal, query)
    .then((/** @type {Page<Export>} */ { items, page }) => ({ items: items.map(withoutLinks), page }));
  const jobs = collection(visit, { source, columns, empty: state("No exports yet", "Start one above.") });
  return [
    heading("Exports", "The orders as they stand at one moment, as files to download. Days are counted in UTC."),
    card("New export", exportForm(visit)), card("Recent exports", jobs.element),
  ];
}
