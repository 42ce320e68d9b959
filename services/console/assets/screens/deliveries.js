import { repeat, write } from "../api.js";
import { ask, button, input, select, toast } from "../controls.js";
import { h, link, muted } from "../dom.js";
import { badge, count, plural, shortID, time } from "../format.js";
import { card, heading, state } from "../layout.js";
import { collection } from "../tables.js";

const refreshMs = 2000;

/** @param {Attempt} attempt */
export const answerBadge = ({ status }) =>
  h("span", `badge ${status && status < 300 ? "good" : "bad"}`, status ? `HTTP ${status}` : "No answer");

/** @type {Column<Delivery>[]} */
const columns = [
  { title: "Delivery", cell: ({ id, type }) => [link(`deliveries/${id}`, shortID(id)), h("div", {}, muted(type))] },
  { title: "Status", cell: ({ status }) => badge(status) },
  { title: "Receiver", style: "wide wrap", cell: ({ url }) => url },
  { title: "Attempts", style: "number", cell: ({ attempts }) => count(attempts.length) },
  { title: "Last answer", style: "wide", cell: ({ attempts }) => attempts.length > 0 && answerBadge(attempts[attempts.length - 1]) },
  { title: "Created (UTC)", style: "wide number", cell: ({ createdAt }) => time(createdAt) },
];

/** @param {Visit} visit */
export function deliveriesScreen(visit) {
  const deliveries = collection(visit, {
    path: "webhook-deliveries", columns,
    filters: [
      select("Status", "status", [["", "Any"], ["PENDING", "Pending"], ["DELIVERED", "Delivered"], ["FAILED", "Failed"]]),
      input("Endpoint id", "endpointId"), input("Export id", "exportId"),
    ],
    empty: state("No deliveries yet", [link("webhooks", "Add an endpoint"), " and ping it, or start an export with a callback URL."]),
  });
  void repeat(refreshMs, visit.signal, () => deliveries.reload({ quiet: true }));
  const redeliverFailed = button("Redeliver all failed", async () => {
    const consequence = "This takes all of the tenant's, whatever the filters show.";
    if (!(await ask("Redeliver every failed webhook?", consequence, "Redeliver all"))) return;
    /** @type {{count: number}} */
    const queued = await write("POST", "webhook-redeliveries");
    toast(`Queued ${plural(queued.count, "delivery", "deliveries")} again.`);
    await deliveries.reload();
  });
  return [heading("Deliveries", "Each webhook that was sent, and what its receiver answered.", redeliverFailed),
    card("", deliveries.element)];
}
