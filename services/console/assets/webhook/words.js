// Says what a webhook tells, and how its endpoint is doing.
import { h, muted } from "../dom.js";
import { badge, count, plural, time } from "../format.js";

/** @type {Record<string, string>} */
export const eventNames = {
  "order.created": "Order created", "order.updated": "Order changed", "order.deleted": "Order deleted",
  "export.completed": "Export completed", "export.failed": "Export failed", "export.cancelled": "Export cancelled",
};

/** @param {string} type */
export const isOrderEvent = (type) => type.startsWith("order.");

/** @param {Endpoint} endpoint */
export const eventsOf = ({ events }) => events.map((type) => eventNames[type] ?? type).join(", ");

/** @param {Endpoint} endpoint */
export const healthOf = ({ enabled, lastError }) => badge(!enabled ? "DISABLED" : lastError ? "FAILING" : "ENABLED");

/** @param {Endpoint} endpoint */
export const lagOf = ({ lag }) => lag !== undefined && (lag === 0 ? "Up to date" : `${plural(lag, "change")} behind`);

/** @param {Endpoint} endpoint */
export const troubleOf = ({ disabledReason, lastError, failureCount = 0, failingSince }) => (disabledReason || lastError) && [
  disabledReason && h("div", {}, disabledReason),
  lastError && h("div", {}, `Last error: ${lastError}`),
  lastError && muted(`${plural(failureCount, "failed attempt")} since `, time(failingSince)),
];

/** @param {Delivery} delivery */
export function subjectOf({ type, eventCount = 0 }) {
  if (type === "orders.changed") return plural(eventCount, "order change");
  return { ...eventNames, ping: "Test ping", "feed.reset": "Notice of missed changes" }[type] ?? type;
}

/** @param {Delivery} delivery */
export const progressOf = ({ status, attempts }) => badge(status === "PENDING" && attempts.length > 0 ? "RETRYING" : status);

// The server keeps only the latest attempts of a delivery.
const keptAttempts = 50;

/** @param {Delivery} delivery */
export const attemptsOf = ({ attempts }) => count(attempts.length) + (attempts.length < keptAttempts ? "" : " or more");

/** @param {Attempt} attempt */
export const answerBadge = ({ status }) =>
  h("span", `badge ${status && status < 300 ? "good" : "bad"}`, status ? `HTTP ${status}` : "No answer");
