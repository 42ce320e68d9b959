// Creates an order, loads a snapshot, follows the feed, and proves that its copy equals the server.
import { createHash, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { api, must, type Schemas } from "./api.js";

/** The live orders by id. Each keeps the server's own JSON, because the content digest is taken over those bytes. */
const copy = new Map<string, { version: number; json: string }>();

function apply(json: string) {
  const order: Schemas["OrderOrTombstone"] = JSON.parse(json);
  if (order.deleted) copy.delete(order.id);
  else copy.set(order.id, { version: order.version, json });
}

const sha256 = (data: string | Buffer) => createHash("sha256").update(data).digest();
const lines = (text: string) => text.split("\n").filter((line) => line !== "");

/** Fills the copy from an export, and gives the feed cursor at which that was taken. */
async function loadSnapshot(): Promise<string> {
  let job = await must(api.POST("/v1/exports", { body: { format: "jsonl" } }));
  while (job.finishedAt === null) {
    await sleep(job.pollAfterSeconds * 1000);
    job = await must(api.GET("/v1/exports/{id}", { params: { path: { id: job.id } } }));
  }
  if (job.status !== "COMPLETED") throw new Error(`The export is ${job.status}. ${job.error?.message ?? ""}`);
  for (const part of job.parts) {
    if (!part.url) throw new Error(`Part ${part.index} is ${part.status}.`);
    // The link is presigned, so it gets no API key.
    const response = await fetch(part.url);
    const file = Buffer.from(await response.arrayBuffer());
    if (sha256(file).toString("hex") !== part.sha256) throw new Error(`${part.file} did not arrive whole.`);
    lines(gunzipSync(file).toString()).forEach(apply);
  }
  return job.feedCursor;
}

/** Applies the events between two cursors. It reads them as lines, from which each order's JSON can be cut unchanged. */
async function followFeed(cursor: string, until: string) {
  const stream = await must(api.GET("/v1/changes", {
    params: { query: { cursor, until } },
    headers: { Accept: "application/x-ndjson" },
    parseAs: "text",
  }));
  for (const line of lines(stream)) {
    const message: Schemas["Event"] | Schemas["Heartbeat"] | Schemas["StreamError"] = JSON.parse(line);
    if (message.type === "error") throw new Error(message.message);
    if (!message.type.startsWith("order.")) continue;
    // `data` is an event's last member.
    const name = '"data":';
    apply(line.slice(line.indexOf(name) + name.length, -1));
  }
}

/** The sum, modulo 2^64, of the first 8 bytes of each text's SHA-256. */
function digestOf(texts: string[]): string {
  const sum = texts.reduce((sum, text) => sum + sha256(text).readBigUInt64BE(), 0n);
  return BigInt.asUintN(64, sum).toString(16).padStart(16, "0");
}

const order = await must(api.POST("/v1/orders", {
  params: { header: { "Idempotency-Key": randomUUID() } },
  body: {
    email: "ada@example.com",
    currency: "EUR",
    items: [{ sku: "A1", name: "Lantern", quantity: 2, unitPrice: "10.00", tax: "3.80" }],
    charges: [{ type: "SHIPPING", amount: "5.00" }],
  },
}));
console.log(`Created ${order.id} for ${order.total} ${order.currency}.`);

const cursor = await loadSnapshot();
console.log(`Loaded ${copy.size} orders.`);

// The snapshot lacks this payment. The feed brings it.
await must(api.POST("/v1/orders/{id}/payments", {
  params: { path: { id: order.id } },
  body: { amount: order.total, method: "card" },
}));
const head = await must(api.GET("/v1/order-digest"));
await followFeed(cursor, head.feedCursor);

const digest = digestOf([...copy].map(([id, { version }]) => `${id}:${version}`));
const contentDigest = digestOf([...copy.values()].map(({ json }) => json));
if (digest !== head.digest || contentDigest !== head.contentDigest) throw new Error("The copy differs from the server.");
console.log(`Verified ${copy.size} orders: digest ${digest}, content digest ${contentDigest}.`);
