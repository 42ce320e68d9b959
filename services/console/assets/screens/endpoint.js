import { get, write } from "../api.js";
import { collection } from "../collection.js";
import { button } from "../controls.js";
import { askingButton } from "../dialogs.js";
import { code, h } from "../dom.js";
import { count, time, words } from "../format.js";
import { backTo, card, facts, heading, region, state } from "../layout.js";
import { sayOn } from "../messages.js";
import { actionNames } from "../order/history.js";
import { moveButton, redeliverButton } from "../webhook/resend.js";
import { fieldsText, settingsFields, settingsOf, showEndpointSecret } from "../webhook/settings.js";
import { eventsOf, healthOf, lagOf, troubleOf } from "../webhook/words.js";
import { deliveryColumns } from "./deliveries.js";

/**
 * @param {Endpoint} endpoint
 * @param {Visit} visit
 * @param {() => Promise<void>} reload
 */
function actions(endpoint, visit, reload) {
  const { id, url, enabled, cursor } = endpoint;
  const path = `webhook-endpoints/${id}`;
  /** @param {object} body */
  const patch = (body) => write("PATCH", path, { body }).then(reload);
  return [
    enabled && button("Ping", async () => {
      /** @type {Delivery} */
      const ping = await write("POST", `${path}/pings`);
      visit.open(`deliveries/${ping.id}`);
    }),
    askingButton("Edit", () => ({
      title: "Edit the endpoint", effect: "The changes apply from its next request.",
      fields: settingsFields(visit.me, endpoint), verb: "Save",
    }), (values) => patch(settingsOf(values))),
    enabled ? askingButton("Disable", () => ({
      title: "Disable this endpoint?", verb: "Disable endpoint", danger: true,
      effect: `It gets nothing until you enable it again.${cursor ? " Then it gets the order changes that it missed." : ""}`,
    }), () => patch({ enabled: false })) : button("Enable", () => patch({ enabled: true }), { style: "primary" }),
    askingButton("Rotate secret", () => ({
      title: "Rotate the secret?", effect: "For 24 hours, webhooks are signed with both the old and the new one.", verb: "Rotate",
    }), async () => showEndpointSecret(await write("POST", `${path}/rotation`))),
    askingButton("Delete", () => ({
      title: "Delete this endpoint?", effect: `${url} will get no more webhooks.`, verb: "Delete endpoint", danger: true,
    }), async () => {
      await write("DELETE", path);
      sayOn("webhooks")("Deleted the endpoint.");
      visit.open("webhooks");
    }),
  ];
}

/**
 * @param {Endpoint} endpoint
 * @param {Visit} visit
 */
function orderChangesCard(endpoint, visit) {
  const { id: endpointId, actions, fields = [], maxEvents = 0, nextAttemptAt, cursor, lag } = endpoint;
  return cursor && card("Order changes", [
    facts(["Progress", h("strong", {}, lagOf(endpoint))], ["Next attempt", time(nextAttemptAt)], ["Sends", fieldsText(fields)],
      ["Only after", actions?.map((action) => actionNames[action] ?? words(action)).join(", ")],
      ["In a request", `Up to ${count(maxEvents)}`], ["Feed cursor", code(cursor)]),
    h("div", "actions footnote",
      moveButton(visit, {
        text: "Replay from the oldest", endpointId, cursor: "oldest",
        effect: "The receiver gets every change that the server still keeps, also those that it already has. " +
          "To start later, open a delivery and replay from there.",
      }),
      !!lag && moveButton(visit, {
        text: "Skip to now", endpointId, cursor: "now", skips: true,
        effect: "The receiver will not get the changes that it is behind.",
      })),
  ]);
}

/** @param {Visit} visit */
export function endpointScreen(visit) {
  const { id, signal } = visit;
  const deliveries = collection(visit, {
    source: (query) => get("webhook-deliveries", signal, { ...query, endpointId: id }),
    columns: deliveryColumns.filter(({ title }) => title !== "Receiver"),
    empty: state("Nothing was sent yet", "Ping it to send a test."),
  });
  const log = card("Deliveries", deliveries.element, redeliverButton(deliveries.reload, id));
  /** @returns {Promise<Endpoint>} */
  const load = () => get(`webhook-endpoints/${id}`, signal);
  /** @type {(endpoint: Endpoint) => Content} */
  const draw = (endpoint) => [
    heading(["Endpoint", healthOf(endpoint)], endpoint.url, actions(endpoint, visit, reload)),
    h("div", "notice bad", troubleOf(endpoint)),
    h("div", "columns", h("div", {}, log), h("div", "side", orderChangesCard(endpoint, visit),
      card("Details", facts(["Gets", eventsOf(endpoint)], ["Added", time(endpoint.createdAt)], ["Id", code(id)])))),
  ];
  const { element, reload } = region(signal, load, draw);
  return [backTo(visit.back, "Webhooks"), element];
}
