// Writes the DuckDB query that reads an export. Types are named, since DuckDB would guess floating point for CSV's
// money and numbers for its ids.
import { columnTypes } from "./columns.js";

/** @param {string} text */
const literal = (text) => `'${text.replaceAll("'", "''")}'`;

/**
 * Returns "" if the export has no file of orders.
 * @param {Export} job
 */
export function duckDBQuery({ parts, request: { format, compression, fields } }) {
  const urls = parts.flatMap(({ kind, url }) => (kind === "orders" && url ? [literal(url)] : []));
  if (urls.length === 0) return "";
  const files = `[${urls.join(", ")}]`;
  const chosen = columnTypes.filter(({ field }) => !fields || ["id", "version", ...fields].includes(field));
  /** @param {"json" | "csv"} kind */
  const types = (kind) => `{${chosen.map((column) => column[kind]).filter(Boolean).join(", ")}}`;
  // The query string of a link hides the file's extension.
  const packing = `compression = ${literal(compression === "none" ? "uncompressed" : compression)}`;
  switch (format) {
    case "parquet":
      return `SELECT * FROM read_parquet(${files});`;
    case "csv":
      return `SELECT * FROM read_csv(${files}, ${packing}, header = true, delim = ',', quote = '"', escape = '"', ` +
        `auto_type_candidates = ['VARCHAR'], types = ${types("csv")});`;
    default:
      return `SELECT * FROM read_json(${files}, ${packing}, format = 'newline_delimited', columns = ${types("json")});`;
  }
}
