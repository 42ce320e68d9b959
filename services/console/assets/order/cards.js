// The cards that show one version of an order.
import { encodeQuery } from "../api.js";
import { code, h, link, muted } from "../dom.js";
import { amount, count, day, money, plural, time } from "../format.js";
import { card, facts, state } from "../layout.js";
import { decimal, lineTotal, parse, sum } from "../money.js";
import { longTable, slicedTable } from "../tables.js";
import { balanceOf, isSent } from "./balance.js";
import { fieldsOf } from "./changes.js";
import { partNames, someOf } from "./names.js";

/** @typedef {ReturnType<typeof balanceOf>["lines"][number]} Line */

/**
 * Labels and values of the fields that have no place of their own on the screen, so that none is hidden.
 * @param {object} others
 */
const otherLines = (others) => [...fieldsOf(others)].map(([label, value]) => h("div", "muted", `${label}: ${value}`));

/**
 * @param {Line} line
 * @param {Order} order
 */
function itemCell({ item, shipped, refunded }, order) {
  const { name, sku, quantity, unitPrice, discount, tax, taxRate, metadata = {}, ...others } = item;
  const rate = taxRate && `${decimal(parse(taxRate) * 100n, { ...order, total: "" })}%`;
  const details = [
    discount && `Discount ${amount(discount)}`,
    (tax || rate) && ["Tax", tax && amount(tax), rate && `(${rate})`].filter(Boolean).join(" "),
    ...Object.entries(metadata).map(([key, value]) => `${key}: ${value}`),
  ].filter(Boolean).join(" · ");
  return [
    name && h("div", {}, name), sku && muted(code(sku)), details && h("div", "muted", details), otherLines(others),
    h("div", "badges", shipped > 0 && !isSent(order) && h("span", "badge info", `${count(shipped)} shipped`),
      refunded > 0 && h("span", "badge plain", `${count(refunded)} refunded`)),
  ];
}

/**
 * @param {Order} order
 * @returns {Column<Line>[]}
 */
const itemColumns = (order) => [
  { title: "Item", style: "wrap", cell: (line) => itemCell(line, order) },
  { title: "Quantity", style: "number titled", cell: ({ item }) => count(item.quantity) },
  { title: "Price", style: "number titled", cell: ({ item }) => amount(item.unitPrice) },
  { title: "Amount", style: "number main", cell: ({ item }) => amount(decimal(lineTotal(item), order)) },
];

/**
 * What leads from the items to the total, and what was paid and refunded of it.
 * @param {Order} order
 */
function sums(order) {
  const { paid, owed, refundable } = balanceOf(order);
  const refunded = parse(order.refundedTotal);
  /** @type {(label: Content, value: bigint) => Content} */
  const line = (label, value) => h("p", "sum", h("span", {}, label), amount(decimal(value, order)));
  /** @type {(label: string, value: bigint) => Content} */
  const result = (label, value) => h("p", "sum result", h("span", {}, label), money(value, order));
  /** @type {(label: string, type: string, value: bigint) => Content} */
  const charged = (label, type, value) => {
    const names = (order.charges ?? []).flatMap((charge) => (charge.type === type && charge.name ? [charge.name] : []));
    return (value !== 0n || names.length > 0) && line([label, names.length > 0 && muted(` ${someOf(names)}`)], value);
  };
  return [
    h("div", "sums", line("Items", sum((order.items ?? []).map(lineTotal))),
      charged("Discounts", "DISCOUNT", -parse(order.discountTotal)), charged("Shipping", "SHIPPING", parse(order.shippingTotal)),
      charged("Fees", "FEE", parse(order.feeTotal)), !order.taxIncluded && charged("Tax", "TAX", parse(order.taxTotal)),
      result("Total", parse(order.total)), order.taxIncluded && charged("Tax included in the total", "TAX", parse(order.taxTotal))),
    h("div", "sums", line("Paid", paid), refunded > 0n && [line("Refunded", -refunded), result("Paid after refunds", refundable)],
      owed > 0n && result("Still owed", owed)),
  ];
}

/** @param {Order} order */
function itemsCard(order) {
  const { lines } = balanceOf(order);
  const rows = slicedTable(itemColumns(order), state("No item matches", "Search by a part of its name or SKU."));
  rows.show(lines);
  const search = h("input", { type: "search", placeholder: "Find an item", "aria-label": "Find an item" });
  search.addEventListener("input", () => {
    const wanted = search.value.trim().toLowerCase();
    rows.show(lines.filter(({ item: { sku = "", name = "" } }) => `${sku} ${name}`.toLowerCase().includes(wanted)), 0);
  });
  return card(plural(lines.length, "item"), [rows.element, sums(order)], lines.length > 10 && search);
}

/** @param {Order} order */
function entryCards(order) {
  const { payments, shipments, refunds } = order;
  /** @type {Column<{at?: string}>} */
  const when = { title: "Time (UTC)", cell: ({ at }) => time(at) };
  /** @type {Column<{amount: string}>} */
  const howMuch = { title: "Amount", style: "number main", cell: (entry) => money(parse(entry.amount), order) };
  /** @type {Column<{reference?: string}>} */
  const reference = { title: "Reference", style: "wrap titled", cell: (entry) => entry.reference };
  /** @type {Column<{items?: LineQuantity[]}>} */
  const parts = {
    title: "Items", style: "wrap whole",
    cell: ({ items }) => items && h("div", "prose", partNames(items, order).join("\n")),
  };
  return [
    payments && card("Payments",
      longTable([when, { title: "Method", style: "wrap", cell: (p) => p.method }, reference, howMuch], payments)),
    shipments && card("Shipments", longTable([when, { title: "Carrier", style: "wrap", cell: (s) => s.carrier },
      { title: "Tracking number", style: "wrap titled whole", cell: (s) => s.trackingNumber }, parts], shipments)),
    refunds && card("Refunds",
      longTable([when, { title: "Reason", style: "wrap", cell: (r) => r.reason }, reference, parts, howMuch], refunds)),
  ];
}

/** @param {Address} address */
function addressLines({ name, company, line1, line2, city, region, postalCode, country, phone, ...others }) {
  const lines = [name, company, line1, line2, [city, region, postalCode].filter(Boolean).join(", "), country, phone];
  return [lines.map((line) => line && h("div", {}, line)), otherLines(others)];
}

/** @param {Order} order */
function sideCards(order) {
  const { externalId, status, currency, items, charges, payments, shipments, refunds, ...notInTables } = order;
  const { total, discountTotal, shippingTotal, feeTotal, taxTotal, taxIncluded, refundedTotal, ...notInSums } = notInTables;
  const { createdAt, updatedAt, approvedAt, paidAt, shippedAt, deliveredAt, cancelledAt, erasedAt, ...notTimes } = notInSums;
  const { id, version, customerId, email, shippingAddress, billingAddress, deliveryDate, note, metadata, ...others } = notTimes;
  const nobody = !email && (erasedAt ? "Erased" : "Guest");
  return [
    note && card("Note", h("div", "prose padded", note)),
    card("Customer", facts(
      ["Customer id", customerId ? link(`orders${encodeQuery({ customerId })}`, customerId) : nobody],
      ["Email", email && link(`orders${encodeQuery({ email })}`, email)],
      ["Ship to", shippingAddress && addressLines(shippingAddress)], ["Bill to", billingAddress && addressLines(billingAddress)])),
    card("Details", facts(
      ["Created", time(createdAt)], ["Changed", time(updatedAt)], ["Cancelled", time(cancelledAt)], ["Erased", time(erasedAt)],
      ["Deliver on", deliveryDate && day(deliveryDate)], ["Id", code(id)], ["Version", count(version)], ...fieldsOf(others))),
    metadata && card("Metadata", facts(...Object.entries(metadata).map(([name, value]) =>
      /** @type {[string, Content]} */ ([name, value || muted("empty")])))),
  ];
}

/**
 * @param {Order} order
 * @param {Content[]} more What follows in the wide column.
 */
export const orderCards = (order, ...more) => h("div", "columns",
  h("div", {}, itemsCard(order), entryCards(order)), h("div", "side", sideCards(order)), h("div", {}, more));
