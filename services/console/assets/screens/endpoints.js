import { ApiError, encodeQuery, get, write } from "../api.js";
import { ask, button, checkbox, copyable, form, input, toast } from "../controls.js";
import { code, h, link, muted } from "../dom.js";
import { badge } from "../format.js";
import { card, heading, state } from "../layout.js";
import { collection } from "../tables.js";

const eventTypes = ["export.completed", "export.failed", "export.cancelled"];

/**
 * @param {string} title
 * @param {string} advice
 * @param {{secret?: string}} holder
 */
const showSecret = (title, advice, { secret = "" }) => ask(title, [h("p", {}, advice), copyable("the secret", secret)]);

/** @param {Endpoint} endpoint */
const showEndpointSecret = (endpoint) => showSecret("Signing secret", "Give it to the receiver now. It is not shown again.", endpoint);

/**
 * @param {Endpoint} endpoint
 * @param {() => Promise<void>} reload
 */
function actions({ id, url, enabled }, reload) {
  const path = `webhook-endpoints/${id}`;
  const options = { style: "small", of: url };
  return h("div", "actions",
    enabled && button("Ping", async () => {
      /** @type {Delivery} */
      const ping = await write("POST", `${path}/pings`);
      location.hash = `#/deliveries/${ping.id}`;
    }, options),
    button(enabled ? "Disable" : "Enable", async () => {
      await write("PATCH", path, { body: { enabled: !enabled } });
      await reload();
    }, options),
    button("Rotate secret", async () => {
      if (await ask("Rotate the secret?", "For 24 hours, webhooks are signed with both the old and the new one.", "Rotate")) {
        await showEndpointSecret(await write("POST", `${path}/rotation`));
      }
    }, options),
    button("Delete", async () => {
      if (!(await ask("Delete this endpoint?", `${url} will get no more webhooks.`, "Delete endpoint"))) return;
      await write("DELETE", path);
      toast("Deleted the endpoint.");
      await reload();
    }, options));
}

/** @param {Visit} visit */
export function endpointsScreen(visit) {
  /** @type {Column<Endpoint>[]} */
  const columns = [
    {
      title: "Endpoint", style: "wrap",
      cell: ({ id, url, events }) => [link(`deliveries${encodeQuery({ endpointId: id })}`, url), h("div", "muted", events.join(", "))],
    },
    { title: "State", style: "wrap", cell: ({ enabled, disabledReason }) =>
      [badge(enabled ? "ENABLED" : "DISABLED"), disabledReason && h("div", {}, muted(disabledReason))] },
    { title: "Actions", style: "number", cell: (endpoint) => actions(endpoint, () => endpoints.reload()) },
  ];
  const endpoints = collection(visit, {
    path: "webhook-endpoints", columns,
    empty: state("No endpoints yet", "Add one above to hear when an export ends. To try webhooks on this computer:",
      code("orderfeed webhooks listen")),
  });
  const add = form([
    input("URL", "url", { type: "url", required: true, placeholder: "https://example.com/hooks" }),
    eventTypes.map((type) => checkbox(type, "events", type, true)),
  ], "Add endpoint", async ({ url, events }) => {
    if (!events) throw new ApiError({ code: "VALIDATION_FAILED", message: "Choose at least one event." });
    /** @type {Endpoint} */
    const endpoint = await write("POST", "webhook-endpoints", { body: { url, events: events.split(",") } });
    add.reset();
    await Promise.all([endpoints.reload(), showEndpointSecret(endpoint)]);
  });
  const callbackSecret = button("Show callback secret", async () =>
    showSecret("Callback secret", "It signs the webhooks sent to an export's callback URL.", await get("callback-secret", visit.signal)));
  return [
    heading("Webhooks", "Endpoints that get a signed notice when an export ends.", callbackSecret),
    card("New endpoint", add), card("Endpoints", h("div", "stacked", endpoints.element)),
  ];
}
