// The other common calls, each without a cast. Run it with `node dist/calls.js RECEIVER_URL`.
import assert from "node:assert/strict";
import { api, must, type Schemas } from "./api.js";

const input: Schemas["OrderInput"] = {
  email: "grace@example.com",
  currency: "GBP",
  items: [{ name: "Lantern", quantity: 2, unitPrice: 2.55 }],
};
const { results } = await must(api.POST("/v1/order-batches", { body: { orders: [input, input] } }));
const [first, second] = results.map(({ id, error }) => id ?? assert.fail(error?.message));
const params = { path: { id: first } };

const read = await must(api.GET("/v1/orders/{id}", { params }));
await must(api.PUT("/v1/orders/{id}", { params, body: read }));
const replaced = await must(api.PUT("/v1/orders/{id}", { params, body: { ...read, note: "Leave at the door" } }));
assert.equal(replaced.note, "Leave at the door");
await must(api.PATCH("/v1/orders/{id}", { params, body: { note: null, billingAddress: { city: "Leeds" } } }));

await must(api.POST("/v1/orders/{id}/payment", { params }));
await must(api.POST("/v1/orders/{id}/shipments", { params, body: { trackingNumber: first, items: [{ line: 1, quantity: 1 }] } }));
const refunded = await must(api.POST("/v1/orders/{id}/refunds", { params, body: { amount: "2.55", reason: "Broken" } }));
assert.equal(refunded.refundedTotal, "2.55");

const found = await must(api.GET("/v1/orders", { params: { query: { reference: first, fields: "status" } } }));
assert.deepEqual(found.items.map((order) => order.status), ["PAID"]);

const { feedCursor } = await must(api.GET("/v1/order-digest"));
await api.DELETE("/v1/orders/{id}", { params: { path: { id: second } } });
await must(api.POST("/v1/orders/{id}/cancellation", { params, body: { metadata: { by: "support" } } }));
const changes = await must(api.GET("/v1/changes", { params: { query: { cursor: feedCursor } } }));
// After a test of `deleted`, the type says that an order has its items.
const counts = changes.items.map(({ action, data }) => [action, data.deleted ? 0 : data.items.length]);
assert.deepEqual(counts, [["delete", 0], ["cancellation", 1]]);

await must(api.POST("/v1/exports", { body: { format: "csv" } }));
const endpoint = await must(api.POST("/v1/webhook-endpoints", { body: { url: process.argv[2] } }));
await api.DELETE("/v1/webhook-endpoints/{id}", { params: { path: { id: endpoint.id } } });

// The compiler finds these mistakes.
export const mistakes: [Schemas["OrderInput"], Schemas["OrderInput"], Schemas["ExportInput"], Schemas["WebhookEndpointInput"]] = [
  // @ts-expect-error A new order needs items.
  { currency: "GBP" },
  // @ts-expect-error Input has no `deleted`.
  { ...input, deleted: false },
  // @ts-expect-error There is no such format.
  { format: "xml" },
  // @ts-expect-error An endpoint needs a URL.
  { enabled: true },
];
