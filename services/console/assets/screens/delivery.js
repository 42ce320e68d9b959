import { encodeQuery, get, repeat, write } from "../api.js";
import { button, toast } from "../controls.js";
import { code, h, link } from "../dom.js";
import { badge, duration, plural, shortID, time } from "../format.js";
import { backTo, card, facts, heading, region, state } from "../layout.js";
import { table } from "../tables.js";
import { answerBadge } from "./deliveries.js";

const refreshMs = 1000;

/** @type {Column<Attempt>[]} */
const columns = [
  { title: "Time (UTC)", cell: (attempt) => time(attempt.time) },
  { title: "Answer", style: "wrap", cell: (attempt) => [answerBadge(attempt), attempt.error && h("div", "muted", attempt.error)] },
  { title: "Took", style: "wide number", cell: ({ durationMs }) => duration(durationMs) },
];

/** @param {Visit} visit */
export function deliveryScreen({ id, back, signal }) {
  const path = `webhook-deliveries/${id}`;
  let pending = false;
  const redeliver = button("Redeliver", async () => {
    await write("POST", `${path}/redeliveries`);
    toast("Queued again, under the same webhook-id.");
    await reload();
  }, { style: "primary" });
  /** @returns {Promise<Delivery>} */
  const load = () => get(path, signal);
  const { element, reload } = region(signal, load, ({ type, status, url, attempts, endpointId, exportId, createdAt, nextAttemptAt }) => {
    pending = status === "PENDING";
    return [
      heading([type, badge(status)], code(id), redeliver),
      h("div", "columns",
        h("div", {}, card(plural(attempts.length, "attempt"),
          attempts.length > 0 ? table(columns, attempts.toReversed())
            : state("Not tried yet", "The first attempt will appear here by itself."))),
        h("div", {}, card("Details", facts(
          ["Receiver", url],
          ["Endpoint", endpointId ? link(`deliveries${encodeQuery({ endpointId })}`, shortID(endpointId)) : "The export's callback"],
          ["Export", exportId && link(`exports/${exportId}`, shortID(exportId))],
          ["Created", time(createdAt)], ["Next attempt", time(nextAttemptAt)])))),
    ];
  });
  void repeat(refreshMs, signal, () => (pending ? reload({ quiet: true }) : undefined));
  return [backTo(back, "Deliveries"), element];
}
