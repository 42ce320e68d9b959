// Writes the DuckDB query that reads an export. Types are named, since DuckDB would guess floating point for CSV's
// money and numbers for its ids.

/** @param {string} text */
const literal = (text) => `'${text.replaceAll("'", "''")}'`;

/** @param {[string, string][]} types */
const struct = (types) => `{${types.map(([name, type]) => `${name}: ${literal(type)}`).join(", ")}}`;

const money = "DECIMAL(38,6)";
const instant = "TIMESTAMPTZ";
const orderTypes = {
  id: "VARCHAR", version: "BIGINT", externalId: "VARCHAR", customerId: "VARCHAR", status: "VARCHAR", currency: "VARCHAR",
  items: `STRUCT(sku VARCHAR, name VARCHAR, quantity BIGINT, unitPrice ${money})[]`, total: money,
  shippingAddress: "MAP(VARCHAR, VARCHAR)", deliveryDate: "DATE", note: "VARCHAR", metadata: "MAP(VARCHAR, VARCHAR)",
  approvedAt: instant, paidAt: instant, shippedAt: instant, deliveredAt: instant, cancelledAt: instant, createdAt: instant, updatedAt: instant,
};
const itemColumns = { lineNumber: "BIGINT", quantity: "BIGINT", unitPrice: money, lineTotal: money };

/**
 * Returns "" if the export has no file of orders.
 * @param {Export} job
 */
export function duckDBQuery({ parts, request: { format, compression, fields } }) {
  const urls = parts.flatMap(({ kind, url }) => (kind === "orders" && url ? [literal(url)] : []));
  if (urls.length === 0) return "";
  const files = `[${urls.join(", ")}]`;
  const types = Object.entries(orderTypes).filter(([name]) => !fields || ["id", "version", ...fields].includes(name));
  // The query string of a link hides the file's extension.
  const packing = `compression = ${literal(compression === "none" ? "uncompressed" : compression)}`;
  switch (format) {
    case "parquet":
      return `SELECT * FROM read_parquet(${files});`;
    case "csv": {
      const flat = types.flatMap(([name, type]) => (name === "items" ? Object.entries(itemColumns) : type.startsWith("MAP") ? [] : [/** @type {[string, string]} */ ([name, type])]));
      return `SELECT * FROM read_csv(${files}, ${packing}, header = true, delim = ',', quote = '"', escape = '"', auto_type_candidates = ['VARCHAR'], types = ${struct(flat)});`;
    }
    default:
      return `SELECT * FROM read_json(${files}, ${packing}, format = 'newline_delimited', columns = ${struct(types)});`;
  }
}
