import { collection } from "../collection.js";
import { form, input, select } from "../controls.js";
import { h } from "../dom.js";
import { badge, count, shortID, time } from "../format.js";
import { card, heading, state } from "../layout.js";
import { askToErase } from "../order/erasure.js";

const chosenBy = { customerId: "A customer id", email: "An email address", orderIds: "Single orders" };

/** @type {Column<Erasure>[]} */
const columns = [
  { title: "Erasure", cell: ({ id }) => shortID(id) },
  { title: "Status", style: "main", cell: ({ status }) => badge(status) },
  { title: "Of", cell: ({ by }) => chosenBy[by] },
  { title: "Orders", style: "number titled", cell: ({ orderCount }) => count(orderCount) },
  {
    title: "Waiting for", style: "wrap whole",
    cell: ({ waitingFor }) => waitingFor.length > 0 && waitingFor.map(({ reason }) => h("div", {}, reason)),
  },
  { title: "Started (UTC)", style: "number titled whole", cell: ({ createdAt }) => time(createdAt) },
  { title: "Completed (UTC)", style: "number titled whole", cell: ({ completedAt }) => time(completedAt) },
];

/** @param {Visit} visit */
export function erasuresScreen(visit) {
  const erasures = collection(visit, {
    source: "erasures", columns, empty: state("No erasures yet", "Start one above, or from an order."),
  });
  const start = form([
    select("Find the orders by", "by", [["email", "Email address"], ["customerId", "Customer id"]]),
    input("Email address or customer id", "value", { required: true }),
  ], "Find the orders", ({ by, value = "" }) =>
    (by === "email" ? askToErase({ email: value }, value, visit) : askToErase({ customerId: value }, `customer ${value}`, visit)));
  return [
    heading("Erasures", "Remove a customer's personal data for good. This list does not keep whose data it was."),
    card("New erasure", start), card("Recent erasures", erasures.element),
  ];
}
