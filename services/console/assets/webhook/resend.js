// Sending webhooks again: those that failed, or an endpoint's order changes from an earlier point.
import { write } from "../api.js";
import { askingButton } from "../dialogs.js";
import { plural } from "../format.js";

/** @param {number} count */
const deliveries = (count) => plural(count, "delivery", "deliveries");

/** @param {Redeliveries} answer */
function outcome({ count, skipped }) {
  const left = ["disabled", "deleted"].map((reason) => {
    const total = skipped.reduce((sum, skip) => sum + (skip.reason === reason ? skip.count : 0), 0);
    const advice = reason === "disabled" ? " Enable it first." : "";
    return total > 0 && `Skipped ${deliveries(total)} whose endpoint is ${reason}.${advice}`;
  });
  const sent = count > 0 ? `Sending ${deliveries(count)} again.`
    : skipped.length === 0 && "No delivery has failed, so nothing was sent.";
  return [sent, ...left].filter(Boolean).join(" ");
}

/**
 * @param {() => Promise<unknown>} reload
 * @param {string} [endpointId] Without one, it covers every receiver.
 */
export const redeliverButton = (reload, endpointId) => askingButton("Redeliver all failed", () => ({
  title: "Send every failed webhook again?", verb: "Redeliver all",
  effect: `This sends now all that has failed or waits for a retry, for ${endpointId ? "this endpoint" : "every receiver"}.`,
}), async (_, say) => {
  /** @type {Redeliveries} */
  const answer = await write("POST", "webhook-redeliveries", { body: { endpointId } });
  say(outcome(answer), answer.skipped.length > 0 ? "warn" : "good");
  await reload();
});

/**
 * A button that moves an endpoint to another point in the feed.
 * @param {Visit} visit
 * @param {{text: string, effect: string, endpointId: string, cursor: string, skips?: boolean}} move
 */
export const moveButton = (visit, { text, effect, endpointId, cursor, skips }) =>
  askingButton(text, () => ({ title: `${text}?`, effect, verb: skips ? "Skip" : "Replay", danger: skips }), async () => {
    await write("PATCH", `webhook-endpoints/${endpointId}`, { body: { cursor } });
    visit.open(`webhooks/${endpointId}`);
  });
