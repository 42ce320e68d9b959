import { get, write } from "../api.js";
import { button, copyable } from "../controls.js";
import { code, h, link, muted } from "../dom.js";
import { count, duration, shortID, time, words } from "../format.js";
import { backTo, card, facts, heading, region, state } from "../layout.js";
import { changeColumns } from "../order/history.js";
import { longTable } from "../tables.js";
import { moveButton } from "../webhook/resend.js";
import { answerBadge, attemptsOf, progressOf, subjectOf } from "../webhook/words.js";

/** @type {Column<Attempt>[]} */
const attemptColumns = [
  { title: "Time (UTC)", cell: (attempt) => time(attempt.time) },
  { title: "Result", style: "main", cell: answerBadge },
  {
    title: "The receiver's answer", style: "wrap whole",
    cell: ({ status, error, response }) => (response ? h("div", "prose", code(response)) : !status && error),
  },
  { title: "Took", style: "number titled", cell: ({ durationMs }) => duration(durationMs) },
];

/** @param {Delivery} delivery */
function sentCard({ type, body }) {
  if (!body) return card("What was sent", h("p", "padded muted", "The server no longer keeps it."));
  const { events = [], id, status, recordCount } = body.data ?? {};
  return card("What was sent", [
    events.length > 0 && longTable(changeColumns.filter(({ title }) => title !== "Total"), events),
    id && facts(["Export", link(`exports/${id}`, shortID(id))], ["Status", words(status ?? "")],
      ["Orders", typeof recordCount === "number" && count(recordCount)]),
    type === "ping" && h("p", "padded", "A test, with no data."),
    type === "feed.reset" &&
      h("p", "padded", "The receiver has missed changes that the server no longer keeps, and must load the orders anew."),
    h("details", "more", h("summary", {}, "JSON, for programmers"), copyable("the webhook's JSON", JSON.stringify(body, null, 2))),
  ]);
}

/**
 * @param {Delivery} delivery
 * @param {Visit} visit
 * @param {() => Promise<void>} reload
 */
function actions({ id, status, endpointId, previousCursor, cursor }, visit, reload) {
  const redeliver = button(status === "PENDING" ? "Retry now" : "Redeliver", async (say) => {
    await write("POST", `webhook-deliveries/${id}/redeliveries`);
    say("Sending it again.");
    await reload();
  }, { style: "primary" });
  if (!endpointId || !previousCursor || !cursor) return redeliver;
  // Order changes arrive in their order, so one request cannot be sent again alone.
  if (status !== "PENDING") {
    const effect = "The receiver gets these changes and all later ones again, in their order.";
    return moveButton(visit, { text: "Replay from here", endpointId, cursor: previousCursor, effect });
  }
  const effect = "The receiver will not get these changes. It goes on with the later ones.";
  return [moveButton(visit, { text: "Skip these changes", endpointId, cursor, effect, skips: true }), redeliver];
}

/** @param {Visit} visit */
export function deliveryScreen(visit) {
  const { id, back, signal } = visit;
  /** @type {Delivery | undefined} */
  let known;
  /** @returns {Promise<Delivery>} */
  const load = () => get(`webhook-deliveries/${id}`, signal);
  // A body can be large, so a finished delivery is not read again.
  const probe = async () => (known && known.status !== "PENDING" ? known.status : Date.now());
  /** @type {(delivery: Delivery) => Content} */
  const draw = (delivery) => {
    const { url, attempts, endpointId, createdAt, nextAttemptAt } = delivery;
    known = delivery;
    return [
      heading([subjectOf(delivery), progressOf(delivery)], muted(`To ${url}`), actions(delivery, visit, reload)),
      h("div", "columns",
        h("div", {}, card(`Attempts: ${attemptsOf(delivery)}`, attempts.length > 0 ? longTable(attemptColumns, attempts.toReversed())
          : state("Not tried yet", "The first attempt will appear here by itself.")), sentCard(delivery)),
        h("div", "side", card("Details", facts(
          ["Endpoint", endpointId ? link(`webhooks/${endpointId}`, url) : "The export's own address to notify"],
          ["Created", time(createdAt)], ["Next attempt", time(nextAttemptAt)], ["Webhook id", code(id)])))),
    ];
  };
  const { element, reload } = region(signal, load, draw, probe);
  return [backTo(back, "Deliveries"), element];
}
