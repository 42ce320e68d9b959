import { get, write } from "../api.js";
import { collection } from "../collection.js";
import { button } from "../controls.js";
import { askingButton } from "../dialogs.js";
import { code, h, link } from "../dom.js";
import { card, heading, state } from "../layout.js";
import { settingsFields, settingsOf, showEndpointSecret, showSecret } from "../webhook/settings.js";
import { eventsOf, healthOf, lagOf, troubleOf } from "../webhook/words.js";

/** @type {Column<Endpoint>[]} */
const columns = [
  {
    title: "Endpoint", style: "wrap",
    cell: (endpoint) => [link(`webhooks/${endpoint.id}`, endpoint.url), h("div", "muted", eventsOf(endpoint))],
  },
  { title: "State", style: "main", cell: healthOf },
  { title: "Order changes", cell: lagOf },
  { title: "Problem", style: "wrap whole", cell: troubleOf },
];

/** @param {Visit} visit */
export function endpointsScreen(visit) {
  const endpoints = collection(visit, {
    source: "webhook-endpoints", columns,
    empty: state("No endpoints yet", "Add one to hear when an order changes or an export ends. To try webhooks on this computer:",
      code("orderfeed webhooks listen")),
  });
  const add = askingButton("Add endpoint", () => ({
    title: "Add an endpoint", effect: "Orderfeed sends it a signed request for what happens from now on.",
    fields: settingsFields(visit.me), verb: "Add endpoint",
  }), async (values) => {
    showEndpointSecret(await write("POST", "webhook-endpoints", { body: settingsOf(values) }));
    await endpoints.reload();
  }, { style: "primary" });
  const callbackSecret = button("Show callback secret", async () => showSecret("Callback secret",
    "It signs the webhook that an export sends to its own address to notify.", await get("callback-secret", visit.signal)));
  return [heading("Webhooks", "Other systems that are told of order changes and finished exports.", callbackSecret, add),
    card("", endpoints.element)];
}
