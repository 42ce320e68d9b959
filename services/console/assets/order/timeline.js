// Who did what to an order, from its versions. Each version can be opened, and compared with any other.
import { get } from "../api.js";
import { plainButton, select } from "../controls.js";
import { show } from "../dialogs.js";
import { fill, h, muted } from "../dom.js";
import { count, money, shortID, time, words } from "../format.js";
import { card, failure, loading, state } from "../layout.js";
import { parse } from "../money.js";
import { longTable } from "../tables.js";
import { orderCards } from "./cards.js";
import { changedFields, changesBetween } from "./changes.js";
import { actionNames } from "./history.js";
import { partNames, someOf } from "./names.js";

const pageVersions = "50";

/** @typedef {{order: Order, action?: string, actor?: string, actorName?: string}} Version */

/**
 * @param {Version} version
 * @param {Order | undefined} before
 * @returns {(string | false | undefined)[]} What happened, and its details.
 */
function describe({ order, action }, before) {
  const [payment, shipment, refund] = [order.payments?.at(-1), order.shipments?.at(-1), order.refunds?.at(-1)];
  if (order.deleted) return ["Deleted"];
  if (order.version === 1) return ["Created", money(parse(order.total), order), words(order.status ?? "")];
  if (action === "payment" && payment) {
    return [`Payment of ${money(parse(payment.amount), order)}`, payment.method, payment.reference];
  }
  if (action === "refund" && refund) {
    return [`Refund of ${money(parse(refund.amount), order)}`, refund.reason, refund.reference];
  }
  if (action === "shipment" && shipment) {
    return [`Shipped ${someOf(partNames(shipment.items, order))}`, shipment.carrier, shipment.trackingNumber];
  }
  if (action && action !== "edit") return [actionNames[action] ?? words(action)];
  // A version from before actions were recorded shows what happened only by its status.
  if (!action && before && before.status !== order.status) return [words(order.status ?? "")];
  return ["Edited", before && someOf(changedFields(before, order))];
}

/** @type {Column<ReturnType<typeof changesBetween>[number]>[]} */
const differenceColumns = [
  { title: "Field", style: "wrap whole", cell: ({ label }) => label },
  { title: "Before", style: "wrap titled", cell: ({ before }) => before && h("div", "prose before", before) },
  { title: "After", style: "wrap titled", cell: ({ after }) => after && h("div", "prose after", after) },
];

/**
 * @param {Order} order
 * @param {Order[]} all The versions that it can be compared with.
 */
function openVersion(order, all) {
  const others = all.filter((other) => other !== order);
  const first = others.findLast(({ version }) => version < order.version);
  const changes = h("div");
  /** @param {Order | undefined} other */
  function compare(other) {
    if (!other) return fill(changes);
    const [earlier, later] = other.version < order.version ? [other, order] : [order, other];
    const rows = changesBetween(earlier, later);
    fill(changes, card(`From version ${count(earlier.version)} to ${count(later.version)}`,
      rows.length > 0 ? longTable(differenceColumns, rows) : state("They are the same")));
  }
  const choices = others.map(({ version }) => [String(version), `Version ${count(version)}`]);
  const chooser = select("Compare with", "against", [["", "No other version"], ...choices], String(first?.version));
  chooser.addEventListener("change", () =>
    compare(others.find(({ version }) => String(version) === chooser.querySelector("select")?.value)));
  compare(first);
  show(`Version ${count(order.version)}`, [others.length > 0 && h("div", "form", chooser), changes,
    order.deleted ? h("p", "muted", "This version deleted the order.") : orderCards(order)], "large");
}

/** @param {Version[]} versions Oldest first. */
function entries(versions) {
  const orders = versions.map(({ order }) => order);
  return h("ol", "timeline", versions.map((version, i) => {
    const { order, actor, actorName } = version;
    const [what, ...details] = describe(version, orders[i - 1]);
    const who = actorName ?? (actor && ["API key ", shortID(actor)]);
    return h("li", {},
      h("div", {}, h("strong", {}, what), h("div", {}, details.filter(Boolean).join(" · ")),
        h("div", "muted", time(order.updatedAt), who && [" by ", who])),
      plainButton(`Version ${count(order.version)}`, () => openVersion(order, orders), "small"));
  }));
}

/**
 * A card that loads the order's versions. It keeps them on the screen while `reload` reads them again.
 * @param {Visit} visit
 */
export function timeline({ id, signal }) {
  const body = h("div", {}, loading());
  let latest = 0;
  /**
   * @param {Version[]} earlier
   * @param {string | null} cursor
   */
  async function load(earlier, cursor) {
    const request = ++latest;
    try {
      /** @type {Page<Order & Omit<Version, "order">>} */
      const { items, page } = await get(`orders/${id}/versions`, signal,
        { include: "action,actor,actorName", limit: pageVersions, cursor });
      const later = items.map(({ action, actor, actorName, ...order }) => ({ order, action, actor, actorName }));
      const versions = [...earlier, ...later];
      if (request !== latest) return;
      fill(body, versions[0]?.order.version > 1 && h("p", "remark", "Earlier versions are no longer kept."), entries(versions),
        page.nextCursor && h("div", "pager", muted(`${count(versions.length)} versions so far`),
          plainButton("Show later changes", () => load(versions, page.nextCursor), "small")));
    } catch (error) {
      if (request === latest) fill(body, failure(error, () => load(earlier, cursor)));
    }
  }
  return { element: card("Timeline (UTC)", body), reload: () => load([], null) };
}
