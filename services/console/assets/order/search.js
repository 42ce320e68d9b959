// Finds orders by one text, which may be any of several fields. The API looks up each by index, so all are asked at once.
import { encodeQuery, get } from "../api.js";

/** The fields that a search looks in, and how to say that an order has the text there. */
const fields = {
  externalId: "order number", customerId: "customer id", email: "email address", reference: "reference or tracking number",
};

// A deleted order has none of these, and the API lets every deleted order pass a filter on them.
const lostInDeletion = ["status", "customerId", "email", "reference"];
const aboutDeleted =
  "A deleted order has no customer, status or payment any more. Find it by its order number, its id or its date.";
const aboutSearch = "The search needs a whole value. It does not look at names or parts of a value.";

/**
 * The lookups that may find the text.
 * @param {string} text
 * @param {Query} filters
 * @returns {{name: string, query: Query}[]}
 */
function lookups(text, filters) {
  const found = Object.entries(fields).filter(([field]) => !filters[field] || filters[field] === text)
    .map(([field, name]) => ({ name, query: /** @type {Query} */ ({ [field]: text }) }));
  // Shops write an order's number both with and without a "#".
  const otherSpelling = text.startsWith("#") ? text.slice(1) : `#${text}`;
  if (otherSpelling && text.length < 255 && !filters.externalId) {
    found.push({ name: fields.externalId, query: { externalId: otherSpelling } });
  }
  if (/^ord_\w+$/i.test(text)) found.push({ name: "id", query: { ids: text.toLowerCase(), includeDeleted: "true" } });
  return found;
}

/**
 * @param {Query} query
 * @param {AbortSignal} signal
 * @returns {Promise<Page<Order>>}
 */
function list(query, signal) {
  const includeDeleted = lostInDeletion.some((name) => query[name]) ? undefined : query.includeDeleted;
  return get("orders", signal, { ...query, includeDeleted });
}

/**
 * Looks without the filters, since "Nothing matches" must not read as "There is no such order".
 * @param {string} text
 * @param {Query} filters
 * @param {AbortSignal} signal
 * @returns {Promise<Remark>}
 */
async function whyNotFound(text, { includeDeleted, sort }, signal) {
  const pages = await Promise.all(lookups(text, {}).map(({ query }) =>
    list({ ...query, includeDeleted: "true", fields: "id", limit: "1" }, signal)));
  const found = pages.flatMap(({ items }) => items);
  if (found.length === 0) return { text: aboutSearch };
  const deleted = found.every((order) => order.deleted);
  return {
    text: deleted ? "A deleted order matches. Show it." : "An order outside these filters matches. Search without them.",
    route: `orders${encodeQuery({ q: text, sort, includeDeleted: deleted ? "true" : includeDeleted })}`,
  };
}

/**
 * Reads a page of orders. `q` is the text to search for, and the rest are the API's parameters.
 * @param {Query} query
 * @param {AbortSignal} signal
 * @returns {Promise<Page<Order>>}
 */
export async function findOrders({ q, ...filters }, signal) {
  const narrowed = q || lostInDeletion.some((name) => filters[name]);
  /** @type {Remark[]} */
  const remarks = filters.includeDeleted && narrowed ? [{ text: aboutDeleted }] : [];
  // A cursor carries its own filters.
  if (filters.cursor) return { ...await list({ cursor: filters.cursor, limit: filters.limit }, signal), remarks };
  if (!q) return { ...await list(filters, signal), remarks };

  const answers = await Promise.all(lookups(q, filters).map(async (lookup) =>
    ({ ...lookup, ...await list({ ...filters, ...lookup.query }, signal) })));
  const matches = answers.filter(({ items }) => items.length > 0);
  if (matches.length === 0) remarks.push(await whyNotFound(q, filters, signal));
  if (matches.length === 1) return { items: matches[0].items, page: matches[0].page, remarks };
  for (const { name, query, page } of matches) {
    const route = `orders${encodeQuery({ ...filters, ...query, limit: "" })}`;
    if (page.nextCursor) remarks.push({ text: `More orders have this ${name}. Show them all.`, route });
  }
  const byID = new Map(matches.flatMap(({ items }) => items).map((order) => [order.id, order]));
  return { items: [...byID.values()], page: { nextCursor: null, prevCursor: null }, remarks };
}
