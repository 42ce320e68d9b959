import { encodeQuery, follow, repeat } from "../api.js";
import { button } from "../controls.js";
import { code, fill, h, muted } from "../dom.js";
import { badge, count, orderBadge, time, total, words } from "../format.js";
import { card, failure, figures, heading, state } from "../layout.js";
import { ratePlot } from "../plot.js";
import { table, tableRow } from "../tables.js";
import { orderLink } from "./orders.js";

const keptRows = 100;
const plottedSeconds = 60;
// Drawing on a timer makes its cost the same at any rate of events.
const drawMs = 250;

/** @type {Column<Change>[]} */
const columns = [
  { title: "Sequence", cell: ({ sequence }) => count(BigInt(sequence)) },
  { title: "Event", cell: ({ type }) =>
    (type === "order.deleted" ? h("span", "badge bad tombstone", "Tombstone") : badge(type.replace("order.", "").toUpperCase())) },
  { title: "Order", cell: ({ data }) => [orderLink(data), muted(` v${data.version}`)] },
  { title: "Status", style: "wide", cell: ({ data, previousstatus }) =>
    [previousstatus && muted(`${words(previousstatus)} → `), orderBadge(data)] },
  { title: "Total", style: "wide number", cell: ({ data }) => total(data) },
  { title: "Time (UTC)", style: "wide number", cell: (change) => time(change.time) },
];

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

/** @param {Visit} visit */
export function feedScreen({ query, signal }) {
  const start = query.get("start") === "oldest" ? "oldest" : "now";
  const counter = rateCounter();
  const plot = ratePlot(plottedSeconds);
  const connection = h("span", { role: "status" }, badge("CONNECTING"));
  const summary = h("div");
  const rows = table(columns, []);
  const body = /** @type {HTMLTableSectionElement} */ (rows.querySelector("tbody"));
  const tail = h("div", "tail",
    state("Waiting for changes", "Events appear here as orders change. To make some:", code("orderfeed seed --count 1000")));
  /** @type {Change[]} */
  let undrawn = [];
  /** @type {Change | undefined} */
  let last;
  let cursor = "";
  let received = 0;
  let paused = false;
  let drawn = "";

  /** @param {Change | Heartbeat} message */
  function receive(message) {
    cursor = message.cursor ?? cursor;
    if (message.type === "heartbeat") return;
    received++;
    counter.add();
    last = message;
    undrawn.push({ ...message, data: { ...message.data, items: undefined } });
    if (undrawn.length > 2 * keptRows) undrawn = undrawn.slice(-keptRows);
  }

  function draw() {
    const rates = counter.rates();
    const latest = `${received} ${rates}`;
    if (drawn !== latest) {
      drawn = latest;
      plot.show(rates);
      fill(summary, figures(["Events a second", count(rates.at(-1) ?? 0)], ["Received", count(received)],
        ["Sequence", last ? count(BigInt(last.sequence)) : "—"], ["Digest", last ? code(last.digest) : "—"]));
    }
    // Rows hold still under the keyboard.
    if (paused || undrawn.length === 0 || body.contains(document.activeElement)) return;
    body.prepend(...undrawn.splice(0).slice(-keptRows).reverse().map((change) => tableRow(columns, change)));
    while (body.rows.length > keptRows) body.deleteRow(-1);
    if (!rows.isConnected) fill(tail, rows);
  }

  const pause = button("Pause", () => {
    paused = !paused;
    pause.textContent = paused ? "Resume" : "Pause";
  }, { style: "small" });
  draw();
  void repeat(drawMs, signal, draw);
  follow(() => `changes${encodeQuery(cursor ? { cursor } : { start })}`, signal, receive, (connected) =>
    fill(connection, badge(connected ? "LIVE" : "RECONNECTING")))
    .catch((error) => {
      undrawn = [];
      fill(connection, badge("STOPPED"));
      fill(tail, failure(error, () => location.reload()));
    });
  const other = start === "now" ? ["#/feed?start=oldest", "Replay from the oldest"] : ["#/feed", "Skip to now"];
  return [
    heading(["Feed", connection], "Each change to an order, once, in commit order.", h("a", { class: "button", href: other[0] }, other[1])),
    summary, card("Events received a second", plot.element), card(`The latest ${keptRows} events`, tail, pause),
  ];
}
