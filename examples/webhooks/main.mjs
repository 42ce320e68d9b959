// Keeps a copy of the orders equal to the server: it loads an export, and then gets every later change by webhook.
// After each request it proves the copy against the digest in the last event.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { Webhook } from "standardwebhooks";

/** The live orders by id, their digest, and the feed cursor at which they stand. */
const copy = { orders: new Map(), digest: 0n, cursor: "" };

const sha256 = (data) => createHash("sha256").update(data).digest();
const digestOf = (order) => (order ? sha256(`${order.id}:${order.version}`).readBigUInt64BE() : 0n);

function apply(order) {
  copy.digest -= digestOf(copy.orders.get(order.id));
  if (order.deleted) copy.orders.delete(order.id);
  else copy.orders.set(order.id, order);
  copy.digest = BigInt.asUintN(64, copy.digest + digestOf(copy.orders.get(order.id)));
}

async function call(method, path, body) {
  const response = await fetch(process.env.ORDERFEED_URL + path, {
    method,
    headers: { Authorization: `Bearer ${process.env.ORDERFEED_API_KEY}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
  return response.status === 204 ? undefined : response.json();
}

async function loadSnapshot() {
  let job = await call("POST", "/v1/exports", { format: "jsonl", announce: false });
  while (job.finishedAt === null) {
    await sleep(job.pollAfterSeconds * 1000);
    job = await call("GET", `/v1/exports/${job.id}`);
  }
  if (job.status !== "COMPLETED") throw new Error(`The export is ${job.status}.`);
  for (const part of job.parts) {
    const file = Buffer.from(await (await fetch(part.url)).arrayBuffer());
    if (sha256(file).toString("hex") !== part.sha256) throw new Error(`${part.file} did not arrive whole.`);
    for (const line of gunzipSync(file).toString().split("\n")) {
      if (line !== "") apply(JSON.parse(line));
    }
  }
  copy.cursor = job.feedCursor;
  console.log(`Loaded ${copy.orders.size} orders.`);
}

let lastTimestamp = "";

/** Applies one webhook. It throws if the copy can no longer be kept equal, and must be loaded again. */
function receive({ type, timestamp, data }) {
  if (type === "feed.reset") throw new Error("The endpoint's cursor has expired.");
  if (type !== "orders.changed") return;
  if (data.previousCursor !== copy.cursor) {
    if (timestamp <= lastTimestamp) return; // A repeat.
    throw new Error("The endpoint's cursor was moved.");
  }
  data.events.forEach((event) => apply(event.data));
  copy.cursor = data.cursor;
  lastTimestamp = timestamp;
  const digest = copy.digest.toString(16).padStart(16, "0");
  if (digest !== data.events.at(-1).digest) throw new Error("The copy differs from the server.");
  console.log(`Verified ${copy.orders.size} orders: digest ${digest}.`);
}

await loadSnapshot();

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const endpoint = await call("POST", "/v1/webhook-endpoints", {
  url: `http://127.0.0.1:${server.address().port}`,
  events: ["order.created", "order.updated", "order.deleted"],
  fields: ["*"],
  cursor: copy.cursor,
  enabled: false, // The secret must be known before the first request comes.
});
const endpointPath = `/v1/webhook-endpoints/${endpoint.id}`;
const verifier = new Webhook(endpoint.secret);

async function stop(status) {
  await call("DELETE", endpointPath);
  process.exit(status);
}

server.on("request", async (request, response) => {
  let webhook;
  try {
    webhook = verifier.verify(await buffer(request), request.headers);
  } catch {
    return response.writeHead(401).end();
  }
  try {
    receive(webhook);
    response.writeHead(204).end();
  } catch (error) {
    console.error(`${error.message} Run this program again.`);
    await stop(1);
  }
});
process.once("SIGINT", () => stop(0));
await call("PATCH", endpointPath, { enabled: true });
console.log("Following. Ctrl-C stops it.");
