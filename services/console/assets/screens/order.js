import { encodeQuery, get, hasCode, write } from "../api.js";
import { ask, button, copyable, toast } from "../controls.js";
import { code, h, link, muted } from "../dom.js";
import { amount, count, lineTotal, orderBadge, plural, time, total, words } from "../format.js";
import { backTo, card, facts, heading, region, state } from "../layout.js";
import { collection, slicedTable } from "../tables.js";

const steps = [
  { path: "approval", text: "Approve", done: "Approved.", from: ["PENDING"] },
  { path: "payment", text: "Mark paid", done: "Marked as paid.", from: ["PENDING", "APPROVED", "SHIPPED", "DELIVERED"] },
  { path: "shipment", text: "Ship", done: "Shipped.", from: ["APPROVED", "PAID"] },
  { path: "delivery", text: "Mark delivered", done: "Marked as delivered.", from: ["SHIPPED"] },
  { path: "cancellation", text: "Cancel order", done: "Cancelled.", from: ["PENDING", "APPROVED", "PAID"] },
];

/**
 * @param {Order} order
 * @param {() => Promise<void>} reload
 */
function stateChanges(order, reload) {
  const status = order.status ?? "";
  const paidAndSent = order.paidAt && ["SHIPPED", "DELIVERED"].includes(status);
  const allowed = steps.filter(({ path, from }) => from.includes(status) && !(path === "payment" && paidAndSent));
  return allowed.map(({ path, text, done }, i) => button(text, async () => {
    if (path === "cancellation" && !(await ask("Cancel this order?", "A cancelled order cannot be reopened.", text))) return;
    try {
      await write("POST", `orders/${order.id}/${path}`, { version: order.version });
      toast(done);
    } catch (error) {
      if (!hasCode(error, "VERSION_MISMATCH")) throw error;
      toast("The order changed while you were looking, so nothing was done. This is how it stands now.", "bad");
    }
    await reload();
  }, { style: i === 0 ? "primary" : "" }));
}

/**
 * Labels and values of the fields that have no place of their own on the screen, so that none is hidden.
 * @param {object} others
 * @returns {[string, string][]}
 */
const otherFields = (others) => Object.entries(others).map(([name, value]) =>
  [words(name.replace(/[A-Z]/g, " $&")), typeof value === "string" ? value : JSON.stringify(value)]);

/** @param {object} others */
const otherLines = (others) => otherFields(others).map(([label, value]) => h("div", {}, muted(`${label} `), value));

/** @param {Item & {line: number}} item */
function itemCell({ name, sku, line, quantity, unitPrice, ...others }) {
  return [name && h("div", {}, name), sku && muted(code(sku)), otherLines(others)];
}

/** @param {Address} address */
function addressLines({ name, line1, line2, city, region, postalCode, country, ...others }) {
  const lines = [name, line1, line2, [city, region, postalCode].filter(Boolean).join(", "), country];
  return [lines.map((line) => line && h("div", {}, line)), otherLines(others)];
}

/** @type {Column<Item & {line: number}>[]} */
const itemColumns = [
  { title: "#", style: "wide", cell: ({ line }) => muted(count(line)) },
  { title: "Item", style: "wrap", cell: itemCell },
  { title: "Qty", style: "number", cell: ({ quantity }) => count(quantity) },
  { title: "Price", style: "number", cell: ({ unitPrice }) => amount(unitPrice) },
  { title: "Amount", style: "number", cell: (item) => amount(lineTotal(item)) },
];

/**
 * What leads from the items' amounts to the total, and what was refunded of it.
 * @param {Order} order
 */
function sums(order) {
  /** @type {(label: string, value: string | undefined) => Content} */
  const line = (label, value) => value && h("p", "sum", muted(label), amount(value));
  return [
    line("Less discounts", order.discountTotal), line("Shipping", order.shippingTotal), line("Fees", order.feeTotal),
    line(order.taxIncluded ? "Tax, included" : "Tax", order.taxTotal),
    h("p", "sum", muted("Total"), h("strong", {}, total(order))), line("Refunded", order.refundedTotal),
  ];
}

/** @param {Order} order */
function itemsCard(order) {
  const items = (order.items ?? []).map((item, i) => ({ ...item, line: i + 1 }));
  const rows = slicedTable(itemColumns, state("No item matches", "Search by a part of its name or SKU."));
  rows.show(items);
  const search = h("input", { type: "search", placeholder: "Find an item", "aria-label": "Find an item" });
  search.addEventListener("input", () => {
    const wanted = search.value.trim().toLowerCase();
    rows.show(items.filter(({ sku = "", name = "" }) => `${sku} ${name}`.toLowerCase().includes(wanted)), 0);
  });
  return card(plural(items.length, "item"), [rows.element, sums(order)],
    items.length > 10 && search);
}

/**
 * @param {Visit} visit
 * @param {Content} empty
 */
function versionsCard(visit, empty) {
  /** @type {Column<Order>[]} */
  const columns = [
    { title: "Version", cell: ({ version }) => count(version) },
    { title: "Status", cell: orderBadge },
    { title: "Total", style: "wide number", cell: total },
    { title: "Changed (UTC)", style: "number", cell: ({ updatedAt }) => time(updatedAt) },
  ];
  return card("History", collection(visit, { path: `orders/${visit.id}/versions`, columns, empty }).element);
}

/** @param {Order} order */
function sideCards(order) {
  const { id, version, externalId, status, currency, items, total, updatedAt, ...notInHeading } = order;
  const { createdAt, approvedAt, paidAt, shippedAt, deliveredAt, cancelledAt, ...notInTimeline } = notInHeading;
  const { discountTotal, shippingTotal, feeTotal, taxTotal, taxIncluded, refundedTotal, ...details } = notInTimeline;
  const { customerId, shippingAddress, billingAddress, deliveryDate, note, metadata, ...others } = details;
  /** @type {[string, Content][]} */
  const metadataFacts = Object.entries(metadata ?? {}).map(([name, value]) => [name, value || muted("empty")]);
  return [
    card("Details", facts(
      ["Customer", customerId ? link(`orders${encodeQuery({ customerId })}`, customerId) : "Guest"],
      ["Ship to", shippingAddress && addressLines(shippingAddress)],
      ["Bill to", billingAddress && addressLines(billingAddress)], ["Deliver on", deliveryDate],
      ["Note", note && h("div", "prose", note)], ...otherFields(others))),
    card("Timeline (UTC)", facts(
      ["Created", time(createdAt)], ["Approved", time(approvedAt)], ["Paid", time(paidAt)],
      ["Shipped", time(shippedAt)], ["Delivered", time(deliveredAt)], ["Cancelled", time(cancelledAt)])),
    metadata && card("Metadata", facts(...metadataFacts)),
  ];
}

/** @param {Visit} visit */
export function orderScreen(visit) {
  // Unlike a GET of the order, the list also finds its tombstone.
  /** @returns {Promise<Page<Order>>} */
  const load = () => get("orders", visit.signal, { ids: visit.id, includeDeleted: "true" });
  /** @type {(page: Page<Order>) => Content} */
  const draw = ({ items: [order] }) => {
    if (!order) return card("",
      state("No such order", "It belongs to another tenant, or was deleted long ago.", link("orders", "Go to the orders")));
    const title = [order.externalId ? `Order ${order.externalId}` : "Order", orderBadge(order)];
    const lead = [code(order.id), ` · version ${count(order.version)}`];
    const versions = versionsCard(visit, state("No versions are kept", "History reaches as far back as the feed."));
    if (order.deleted) return [heading(title, lead),
      h("p", "notice plain", "This order was deleted. Its history stays for as long as the feed keeps it."), versions];
    const actions = visit.me.scopes.includes("orders:write") ? stateChanges(order, reload)
      : muted("Changes need the scope ", code("orders:write"));
    const json = h("details", "card", h("summary", {}, "JSON"), copyable("the order's JSON", JSON.stringify(order, null, 2)));
    return [heading(title, lead, actions),
      h("div", "columns", h("div", {}, itemsCard(order), versions, json), h("div", {}, sideCards(order)))];
  };
  const { element, reload } = region(visit.signal, load, draw);
  return [backTo(visit.back, "Orders"), element];
}
