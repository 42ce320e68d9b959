import { get } from "../api.js";
import { collection } from "../collection.js";
import { checkbox, input, select } from "../controls.js";
import { code, fill, h, muted } from "../dom.js";
import { count, orderStatuses, plural, time, total, words } from "../format.js";
import { card, heading, state } from "../layout.js";
import { customerName, itemName, orderBadges, orderLink } from "../order/names.js";
import { findOrders } from "../order/search.js";

/** @type {Column<Order>[]} */
const columns = [
  { title: "Order", style: "wrap name", cell: orderLink },
  { title: "Created (UTC)", cell: (order) => time(order.createdAt) },
  { title: "Customer", style: "wrap name", cell: customerName },
  { title: "Status", cell: orderBadges },
  {
    title: "Items",
    cell: ({ items }) => items && [h("span", { class: "clip", title: itemName(items[0]) }, itemName(items[0])),
      items.length > 1 && muted(` +${count(items.length - 1)}`)],
  },
  { title: "Total", style: "number main", cell: total },
];

/** @param {Visit} visit */
export function ordersScreen(visit) {
  const lead = h("span", {}, "\u00a0");
  async function readHead() {
    /** @type {Head} */
    const head = await get("order-digest", visit.signal);
    fill(lead, `${plural(head.count, "order")} in all`);
    return head;
  }
  // If the server does not answer, the list says so.
  readHead().catch(() => {});
  const orders = collection(visit, {
    source: (query) => findOrders(query, visit.signal), columns, probe: readHead,
    search: h("input", {
      type: "search", name: "q", maxlength: "255", autocomplete: "off", "aria-label": "Search the orders",
      placeholder: "Order number, id, customer id, email, payment reference or tracking number",
    }),
    filters: [
      select("Status now", "status", [["", "Any"], ...orderStatuses.map((status) => [status, words(status)])]),
      input("Customer id", "customerId"),
      input("Created from", "fromDate", { type: "date" }),
      input("Created through", "toDate", { type: "date" }),
      select("Sort", "sort", [["-createdAt", "Newest first"], ["createdAt", "Oldest first"], ["-updatedAt", "Last changed"]]),
      checkbox("Deleted too", "includeDeleted", "true"),
    ],
    linked: { externalId: "Order number", email: "Email", reference: "Reference" },
    empty: state("No orders yet", ["They appear here as they arrive. Create one with ",
      h("a", { href: "/docs#createOrder" }, "the API"), ", or load samples:"], code("orderfeed seed --count 1000")),
  });
  return [heading("Orders", lead), card("", orders.element)];
}
