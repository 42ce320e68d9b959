import { encodeQuery, follow, get, repeat } from "../api.js";
import { plainButton } from "../controls.js";
import { code, fill, h } from "../dom.js";
import { badge, count, words } from "../format.js";
import { card, failure, figures, heading, state } from "../layout.js";
import { changeColumns } from "../order/history.js";
import { ratePlot } from "../plot.js";
import { table, tableRow } from "../tables.js";

const keptRows = 100;
const plottedSeconds = 60;
// Drawing on a timer makes its cost the same at any rate of events.
const drawMs = 250;

/** Counts arrivals by the second, and forgets those older than the plot. */
function rateCounter() {
  /** @type {Map<number, number>} */
  const bySecond = new Map();
  const now = () => Math.floor(performance.now() / 1000);
  return {
    add() {
      const second = now();
      if (!bySecond.has(second)) {
        for (const old of bySecond.keys()) if (old < second - plottedSeconds) bySecond.delete(old);
      }
      bySecond.set(second, (bySecond.get(second) ?? 0) + 1);
    },
    /** The whole seconds before this one, oldest first. */
    rates() {
      const first = now() - plottedSeconds;
      return Array.from({ length: plottedSeconds }, (_, i) => bySecond.get(first + i) ?? 0);
    },
  };
}

/**
 * What has been read of the feed. It outlasts a visit, so that the next one goes on without a gap.
 * @typedef {object} Reading
 * @property {Me} me
 * @property {string} start
 * @property {string} cursor
 * @property {number} received
 * @property {Change[]} latest Oldest first, with only the fields that the table shows.
 * @property {ReturnType<typeof rateCounter>} counter
 */

/** @type {Reading | undefined} */
let kept;
addEventListener("keychange", () => (kept = undefined));

/**
 * @param {Reading} reading
 * @param {Change | Heartbeat} message
 */
function receive(reading, message) {
  reading.cursor = message.cursor ?? reading.cursor;
  if (message.type === "heartbeat") return;
  const { id, version, externalId, status, total, currency, createdAt, updatedAt } = message.data;
  reading.received++;
  reading.counter.add();
  reading.latest.push({ ...message, data: { id, version, externalId, status, total, currency, createdAt, updatedAt } });
  if (reading.latest.length > 2 * keptRows) reading.latest = reading.latest.slice(-keptRows);
}

/**
 * Follows the feed from where the reading stands.
 * @param {Reading} reading
 * @param {AbortSignal} signal
 * @param {(connected: boolean) => void} report
 */
async function read(reading, signal, report) {
  if (!reading.cursor && reading.start === "now") {
    /** @type {Head} */
    const head = await get("order-digest", signal);
    reading.cursor = head.feedCursor;
  }
  const path = () => `changes${encodeQuery(reading.cursor ? { cursor: reading.cursor } : { start: reading.start })}`;
  await follow(path, signal, (/** @type {Change | Heartbeat} */ message) => receive(reading, message), report);
}

/** @param {Visit} visit */
export function feedScreen({ me, query, signal, open }) {
  const start = query.get("start") === "oldest" ? "oldest" : "now";
  if (kept?.start !== start || kept.me !== me) kept = { me, start, cursor: "", received: 0, latest: [], counter: rateCounter() };
  const reading = kept;
  const plot = ratePlot(plottedSeconds);
  const [status, summary] = [h("span", { role: "status" }), h("div")];
  const rows = table(changeColumns, []);
  const body = /** @type {HTMLTableSectionElement} */ (rows.querySelector("tbody"));
  const tail = h("div", "tail",
    state("Waiting for changes", "They appear here as orders change. To make some:", code("orderfeed seed --count 1000")));
  let connection = "CONNECTING";
  let paused = false;
  let drawnRows = 0;
  let drawnFigures = "";

  function draw() {
    const { received, latest, counter } = reading;
    const [rates, last] = [counter.rates(), latest.at(-1)];
    const shownStatus = paused && connection === "LIVE" ? "PAUSED" : connection;
    if (status.textContent !== words(shownStatus)) fill(status, badge(shownStatus));
    if (drawnFigures !== `${received} ${rates}`) {
      drawnFigures = `${received} ${rates}`;
      plot.show(rates);
      fill(summary, figures(["Changes a second", count(rates.at(-1) ?? 0)], ["Received", count(received)],
        ["Sequence", last ? count(BigInt(last.sequence)) : "—"], ["Digest", last ? code(last.digest) : "—"]));
    }
    if (paused || drawnRows === received || connection === "STOPPED") return;
    const fresh = latest.slice(-Math.min(keptRows, received - drawnRows));
    body.prepend(...fresh.reverse().map((change) => tableRow(changeColumns, change)));
    drawnRows = received;
    while (body.rows.length > keptRows) body.deleteRow(-1);
    if (!tail.contains(rows)) fill(tail, rows);
  }

  /** @param {string} route */
  function startAgain(route) {
    kept = undefined;
    open(route);
  }
  const pause = plainButton("Pause", () => {
    paused = !paused;
    pause.textContent = paused ? "Resume" : "Pause";
  }, "small");
  draw();
  void repeat(drawMs, signal, draw);
  read(reading, signal, (connected) => (connection = connected ? "LIVE" : "RECONNECTING")).catch((error) => {
    if (signal.aborted) return;
    connection = "STOPPED";
    kept = undefined;
    fill(tail, failure(error, () => startAgain("feed")));
  });
  return [
    heading(["Feed", status], "Every change to an order, as it happens.",
      plainButton("Replay from the oldest", () => startAgain("feed?start=oldest")),
      plainButton("Skip to now", () => startAgain("feed"))),
    summary, card("Changes received a second", plot.element), card(`The latest ${keptRows} changes`, tail, pause),
  ];
}
