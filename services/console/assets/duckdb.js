// Writes the DuckDB queries that read an export. Types are named, since DuckDB would guess floating point for CSV's
// money and numbers for its ids.
import { columnTypes, itemColumns } from "./columns.js";

/** @param {string} text */
const literal = (text) => `'${text.replaceAll("'", "''")}'`;

/**
 * Each query with what a row of it is. There is none for a workbook, or for an export with no file of orders.
 * @param {Export} job
 * @returns {{row: string, query: string}[]}
 */
export function duckDBQueries({ parts, request: { format, compression, fields, rows } }) {
  const urls = parts.flatMap(({ kind, url }) => (kind === "orders" && url ? [literal(url)] : []));
  if (urls.length === 0 || format === "xlsx") return [];
  const files = `[${urls.join(", ")}]`;
  const chosen = columnTypes.filter(({ field }) => !fields || ["id", "version", ...fields].includes(field));
  // The query string of a link hides the file's extension.
  const packing = `compression = ${literal(compression === "none" ? "uncompressed" : compression)}`;
  /** @param {string[]} members */
  const struct = (members) => `{${members.filter(Boolean).join(", ")}}`;
  /** @param {string} source */
  const whole = (source) => [{ row: "order", query: `SELECT * FROM ${source};` }];
  if (format === "parquet") return whole(`read_parquet(${files})`);
  if (format !== "csv") {
    const columns = struct(chosen.map(({ json }) => json));
    return whole(`read_json(${files}, ${packing}, format = 'newline_delimited', columns = ${columns})`);
  }
  const byItem = rows !== "orders" && chosen.some(({ field }) => field === "items");
  const types = struct(chosen.filter(({ field }) => byItem || field !== "items").map(({ csv }) => csv));
  const source = `read_csv(${files}, ${packing}, header = true, skip = 0, delim = ',', quote = '"', escape = '"', ` +
    `comment = '', max_line_size = 4000000, auto_type_candidates = ['VARCHAR'], types = ${types})`;
  if (!byItem) return whole(source);
  // An order's own amounts stand on its first row.
  return [
    { row: "order", query: `SELECT * EXCLUDE (${itemColumns.join(", ")}) FROM ${source} WHERE lineNumber = 1;` },
    { row: "item", query: `SELECT * FROM ${source};` },
  ];
}
