// Says what an export holds.
import { h } from "../dom.js";
import { badge, bytes, day } from "../format.js";

/** As the start of a period, this selects every order that was paid. */
export const beforeAnyPayment = "1900-01-01";

/** @param {string} bound A date, or a time. */
const moment = (bound) => (/^\d{4}-\d\d-\d\d$/.test(bound) ? day(bound) : bound);

/**
 * A date as the end includes that day, and a time does not include itself.
 * @param {string} event
 * @param {string} [from]
 * @param {string} [to]
 */
function period(event, from, to) {
  const start = from && from !== beforeAnyPayment && `from ${moment(from)}`;
  const end = to && `${moment(to) === to ? "before" : "through"} ${moment(to)}`;
  return (from || to) && [event, start, end].filter(Boolean).join(" ");
}

/** @param {ExportFilter} [filter] */
export function describeFilter({ status, fromDate, toDate, paidFrom, paidTo, customerId, email, sku } = {}) {
  const conditions = [
    period("paid", paidFrom, paidTo), period("created", fromDate, toDate),
    status && `whose status is ${String(status).toLowerCase().replaceAll(",", " or ")}`,
    customerId && `of customer ${customerId}`, email && `with the email ${email}`, sku && `with the SKU ${sku}`,
  ].filter(Boolean);
  if (conditions.length === 0) return "All orders";
  return `Orders ${conditions.join(", ")}${(paidFrom || paidTo) && !status ? ", whatever their status since" : ""}`;
}

/** @param {Export} job */
export const contentOf = ({ request }) =>
  (request.since ? "Orders changed since an earlier point" : describeFilter(request.filter));

/** @type {Record<string, string>} */
const formats = { jsonl: "JSON Lines", csv: "CSV", parquet: "Parquet", xlsx: "Excel workbook" };

/** @param {Export} job */
export const formatOf = ({ request }) => formats[request.format] ?? request.format;

/** @param {Export} job */
export const sizeOf = ({ parts }) => bytes(parts.reduce((sum, part) => sum + part.bytes, 0));

/** @param {Export} job */
export const statusOf = ({ status }) => badge(status === "PARTIAL" ? "RUNNING" : status);

/** @param {Export} job */
export function progressBar({ status, progress: { partsDone, partsTotal } }) {
  const done = status === "COMPLETED" ? 1 : partsDone / (partsTotal || 1);
  return h("progress", { value: String(done), class: status.toLowerCase(), "aria-label": "Files written" });
}
