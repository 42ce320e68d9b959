import { get } from "../api.js";
import { copyable } from "../controls.js";
import { h, link, muted } from "../dom.js";
import { day, shortID } from "../format.js";
import { backTo, card, heading, notice, region, state } from "../layout.js";
import { otherActions, steps } from "../order/actions.js";
import { orderCards } from "../order/cards.js";
import { orderBadges } from "../order/names.js";
import { timeline } from "../order/timeline.js";

/** @param {Visit} visit */
export function orderScreen(visit) {
  const history = timeline(visit);
  /**
   * Unlike a GET of the order, the list also finds it once it is deleted.
   * @param {string} [fields]
   * @returns {Promise<Order[]>}
   */
  const load = (fields) => get("orders", visit.signal, { ids: visit.id, includeDeleted: "true", fields })
    .then((/** @type {Page<Order>} */ page) => page.items);
  /** @param {Order[]} found */
  function draw([order]) {
    if (!order) {
      return card("",
        state("No such order", "It belongs to another account, or was deleted long ago.", link("orders", "Go to the orders")));
    }
    void history.reload();
    const top = heading([h("span", {}, "Order ", order.externalId ?? shortID(order.id)), orderBadges(order)],
      muted(`Created on ${day(order.createdAt)}`), otherActions(order, visit, reload));
    if (order.deleted) {
      const text = "This order was deleted. Its earlier versions can be opened for as long as the server keeps them.";
      return [top, notice("plain", text), history.element];
    }
    const json = h("details", "card", h("summary", {}, "JSON, for programmers"),
      copyable("the order's JSON", JSON.stringify(order, null, 2)));
    return [top, steps(order, visit, reload), orderCards(order, history.element, json)];
  }
  const { element, reload } = region(visit.signal, load, draw, () => load("version"));
  return [backTo(visit.back, "Orders"), element];
}
