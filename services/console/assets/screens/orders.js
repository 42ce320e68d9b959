import { get } from "../api.js";
import { checkbox, input, select } from "../controls.js";
import { code, fill, h, link, muted } from "../dom.js";
import { count, orderBadge, orderStatuses, shortID, time, total, words } from "../format.js";
import { card, figures, heading, state } from "../layout.js";
import { collection } from "../tables.js";

/** @param {Order} order */
export const orderLink = (order) => link(`orders/${order.id}`, order.externalId ? h("span", "clip", order.externalId) : shortID(order.id));

/** The filters that lists and exports share. */
export const orderFilters = () => [
  select("Status", "status", [["", "Any"], ...orderStatuses.map((status) => [status, words(status)])]),
  input("Customer", "customerId"),
  input("Created from", "fromDate", { type: "date" }),
  input("Created through", "toDate", { type: "date" }),
];

/** @type {Column<Order>[]} */
const columns = [
  { title: "Order", cell: orderLink },
  { title: "Status", cell: orderBadge },
  { title: "Customer", style: "wide", cell: ({ customerId, deleted }) =>
    (customerId ? h("span", "clip", customerId) : !deleted && muted("Guest")) },
  {
    title: "Items", style: "wide",
    cell: ({ items }) => items && [h("span", "clip", items[0].name ?? items[0].sku),
      items.length > 1 && muted(` +${count(items.length - 1)}`)],
  },
  { title: "Total", style: "number", cell: total },
  { title: "Created (UTC)", style: "wide number", cell: (order) => time(order.createdAt) },
];

/** @param {Head} [head] */
const headFigures = (head) => figures(
  ["Live orders", head ? count(head.count) : "—"], ["Sequence", head ? count(head.sequence) : "—"],
  ["Digest", head ? code(head.digest) : "—"], ["Content digest", head ? code(head.contentDigest) : "—"]);

/** @param {Visit} visit */
export function ordersScreen(visit) {
  const summary = h("div", {}, headFigures());
  const orders = collection(visit, {
    path: "orders", columns,
    filters: [
      orderFilters(), input("External id", "externalId"),
      select("Sort", "sort", [["-createdAt", "Newest first"], ["createdAt", "Oldest first"], ["-updatedAt", "Last changed"]]),
      checkbox("Deleted too", "includeDeleted", "true"),
    ],
    empty: state("No orders yet", ["Create one with ", h("a", { href: "/docs#createOrder" }, "POST /v1/orders"),
      ", or load samples:"], code("orderfeed seed --count 1000")),
    // If the server stops answering, the list says so.
    seen: () => get("order-digest", visit.signal)
      .then((/** @type {Head} */ head) => fill(summary, headFigures(head)), () => fill(summary, headFigures())),
  });
  return [heading("Orders", "Every order of this tenant, as the API lists them."), summary, card("", orders.element)];
}
