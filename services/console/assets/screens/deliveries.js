import { collection } from "../collection.js";
import { select } from "../controls.js";
import { link } from "../dom.js";
import { time } from "../format.js";
import { card, heading, state } from "../layout.js";
import { redeliverButton } from "../webhook/resend.js";
import { answerBadge, attemptsOf, progressOf, subjectOf } from "../webhook/words.js";

/** @type {Column<Delivery>[]} */
export const deliveryColumns = [
  { title: "Delivery", cell: (delivery) => link(`deliveries/${delivery.id}`, subjectOf(delivery)) },
  { title: "Status", style: "main", cell: progressOf },
  { title: "Receiver", style: "wrap whole", cell: ({ url }) => url },
  { title: "Attempts", style: "number titled", cell: attemptsOf },
  { title: "Last answer", cell: ({ attempts }) => attempts.length > 0 && answerBadge(attempts[attempts.length - 1]) },
  { title: "Created (UTC)", style: "number", cell: ({ createdAt }) => time(createdAt) },
];

/** @param {Visit} visit */
export function deliveriesScreen(visit) {
  const deliveries = collection(visit, {
    source: "webhook-deliveries", columns: deliveryColumns,
    filters: select("Status", "status",
      [["", "Any"], ["PENDING", "Pending or retrying"], ["DELIVERED", "Delivered"], ["FAILED", "Failed"]]),
    linked: { endpointId: "Endpoint", exportId: "Export" },
    empty: state("No deliveries yet",
      [link("webhooks", "Add an endpoint"), " and ping it, or start an export with an address to notify."]),
  });
  return [heading("Deliveries", "Each webhook that was sent, and what its receiver answered.", redeliverButton(deliveries.reload)),
    card("", deliveries.element)];
}
