// The fields with which an endpoint is added or changed.
import { invalid } from "../api.js";
import { checkbox, copyable, group, input, select, showGroup } from "../controls.js";
import { show } from "../dialogs.js";
import { h } from "../dom.js";
import { actionNames } from "../order/history.js";
import { eventNames, isOrderEvent } from "./words.js";

const impersonalFields = "id,version,externalId,status";

/** @param {string[]} fields */
export function fieldsText(fields) {
  if (fields.includes("*")) return "The whole order, with personal data";
  const impersonal = fields.toSorted().join() === impersonalFields.split(",").toSorted().join();
  return impersonal ? "Only its id, version, number and status" : fields.join(", ");
}

/**
 * @param {Me} me
 * @param {Endpoint} [endpoint] The one to change.
 */
export function settingsFields(me, endpoint) {
  const exportEvents = Object.keys(eventNames).filter((type) => !isOrderEvent(type));
  const { url, events = exportEvents, actions, fields, maxEvents = 100 } = endpoint ?? {};
  const present = fields?.join() ?? impersonalFields;
  const contents = new Map([impersonalFields, "*", present].map((names) => [fieldsText(names.split(",")), names]));
  const forOrders = group("",
    select("What is sent of each order", "fields", [...contents].map(([text, names]) => [names, text]), present),
    input("Most changes in one request", "maxEvents",
      { type: "number", min: "1", max: "1000", value: String(maxEvents), required: true }),
    group("Only after", Object.entries(actionNames).map(([action, name]) =>
      checkbox(name, "actions", action, actions?.includes(action) ?? true))));
  const offered = Object.entries(eventNames).filter(([type]) => !isOrderEvent(type) || me.scopes.includes("orders:read"));
  const chooser = group("Send a webhook for", offered.map(([type, name]) => checkbox(name, "events", type, events.includes(type))));
  const update = () => showGroup(forOrders, chooser.querySelector("[value^='order.']:checked") !== null);
  chooser.addEventListener("change", update);
  update();
  const address = input("Address of the receiver", "url",
    { type: "url", required: true, placeholder: "https://example.com/hooks", value: url });
  return [address, chooser, forOrders];
}

/** @param {string} action */
const eventOf = (action) => ({ create: "order.created", delete: "order.deleted" })[action] ?? "order.updated";

/** @param {Values} values */
export function settingsOf({ url, events, actions, fields, maxEvents }) {
  if (!events) throw invalid("Choose at least one kind of webhook.");
  const settings = { url, events: events.split(",") };
  if (!fields) return settings;
  if (!actions) throw invalid("Choose at least one kind of change under “Only after”.");
  if (!settings.events.some((type) => actions.split(",").some((action) => eventOf(action) === type))) {
    throw invalid("No order change would be sent, as nothing under “Only after” belongs to the chosen webhooks.");
  }
  // "*" also covers the actions that a later release adds.
  const all = actions === Object.keys(actionNames).join();
  return { ...settings, actions: all ? ["*"] : actions.split(","), fields: fields.split(","), maxEvents: Number(maxEvents) };
}

/**
 * @param {string} title
 * @param {string} advice
 * @param {{secret?: string}} holder
 */
export const showSecret = (title, advice, { secret = "" }) =>
  show(title, [h("p", "muted", advice), copyable("the secret", secret)]);

/** @param {Endpoint} endpoint */
export const showEndpointSecret = (endpoint) =>
  showSecret("Signing secret", `Give it to the receiver at ${endpoint.url} now. It is not shown again.`, endpoint);
