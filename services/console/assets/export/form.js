// The form that starts an export. It asks first what the export is for, and then only what that purpose needs.
import { get, write } from "../api.js";
import { checkbox, choice, form, group, input, select, setValue, showGroup, valuesOf } from "../controls.js";
import { fill, h } from "../dom.js";
import { orderStatuses, words } from "../format.js";
import { beforeAnyPayment, describeFilter } from "./words.js";

// "Paid" means that the money came, whatever happened to the order later. The status PAID ends with the shipment.
const everPaid = "paid";
// One worker writes a single file, and the server limits its size.
const mostOrdersInOneFile = 1_000_000;
const rowChoices = [["orders", "A row for each order"], ["items", "A row for each item"]];
const statusChoices = orderStatuses.map((status) =>
  [status, status === "PAID" ? "Now paid, not yet shipped" : `Now ${words(status).toLowerCase()}`]);

/**
 * @param {Values} values
 * @returns {ExportFilter}
 */
function filterOf({ which, from, through, customerId, email, sku }) {
  const others = { customerId, email, sku };
  if (which === everPaid) return { paidFrom: from ?? beforeAnyPayment, paidTo: through, ...others };
  return { status: which, fromDate: from, toDate: through, ...others };
}

/** @param {Values} values */
function requestOf(values) {
  const { purpose, sheet, format, compression, rows, callbackUrl, oneFile } = values;
  const filter = filterOf(values);
  if (purpose === "program") {
    const escapeFormulas = format === "csv" ? false : undefined;
    return { format, compression, rows, escapeFormulas, singleFile: Boolean(oneFile), callbackUrl, filter };
  }
  return sheet === "xlsx" ? { format: "xlsx", filter } : { format: "csv", rows: sheet, singleFile: true, filter };
}

/**
 * The first and the last day of a month.
 * @param {number} monthsAgo
 */
function month(monthsAgo) {
  const now = new Date();
  /** @type {(months: number, day: number) => string} */
  const date = (months, day) =>
    new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + months, day)).toISOString().slice(0, 10);
  return [date(-monthsAgo, 1), date(1 - monthsAgo, 0)];
}

/** @param {Visit} visit */
export function exportForm(visit) {
  const [from, through] = [input("", "from", { type: "date" }), input("", "through", { type: "date" })];
  const period = select("Period", "period", [["all", "All time"], ["0", "This month"], ["1", "Last month"], ["", "These days"]]);
  const forSheet = group("File", select("Kind of file", "sheet", [
    ["xlsx", "Excel workbook"], ...rowChoices.map(([rows, text]) => [rows, `CSV. ${text}`])]));
  const csvRows = group("", select("Rows", "rows", rowChoices));
  const oneFile = checkbox("In one file", "oneFile", "true", true);
  // If the server does not answer, the list of exports says so.
  get("order-digest", visit.signal).then((/** @type {Head} */ { count }) => {
    oneFile.querySelector("input")?.toggleAttribute("checked", count <= mostOrdersInOneFile);
  }, () => {});
  const forProgram = group("Files",
    select("Format", "format", [["jsonl", "JSON Lines"], ["parquet", "Parquet"], ["csv", "CSV, with exact text"]]), csvRows,
    select("Compression", "compression", [["gzip", "gzip"], ["zstd", "zstd"], ["none", "None"]]), oneFile,
    input("Address to notify when it ends (optional)", "callbackUrl", { type: "url", placeholder: "https://example.com/hooks" }));
  const summary = h("span", { class: "summary", role: "status" });
  const element = form([
    choice("What the export is for", "purpose", [
      ["sheet", "A spreadsheet", "One file for Excel, Numbers or Google Sheets"],
      ["program", "Files for a program", "Exact data for a warehouse, DuckDB or pandas"]]),
    group("Which orders",
      select("Orders", "which", [["", "All"], [everPaid, "Paid"], ...statusChoices]), period, from, through),
    group("", input("Customer id (optional)", "customerId"), input("Email (optional)", "email"),
      input("With the SKU (optional)", "sku")),
    forSheet, forProgram,
  ], "Start export", async (values) => {
    /** @type {Export} */
    const job = await write("POST", "exports", { body: requestOf(values) });
    visit.open(`exports/${job.id}`);
  }, { beside: summary });

  function update() {
    const values = valuesOf(element);
    showGroup(forSheet, values.purpose === "sheet");
    showGroup(forProgram, values.purpose === "program");
    showGroup(csvRows, valuesOf(element).format === "csv");
    const event = values.which === everPaid ? "Paid" : "Created";
    from.firstElementChild?.replaceChildren(`${event} from`);
    through.firstElementChild?.replaceChildren(`${event} through`);
    fill(summary, describeFilter(filterOf(values)),
      values.which === everPaid && h("div", "muted", "An order that was imported with no time of payment is left out."));
  }
  period.addEventListener("change", () => {
    const chosen = valuesOf(element).period;
    if (!chosen) return;
    const [first = "", last = ""] = chosen === "all" ? [] : month(Number(chosen));
    setValue(element, "from", first);
    setValue(element, "through", last);
  });
  for (const field of [from, through]) field.addEventListener("input", () => setValue(element, "period", ""));
  element.addEventListener("input", update);
  element.addEventListener("change", update);
  update();
  return element;
}
