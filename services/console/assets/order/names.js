// How an order, its customer and its lines are named on every screen.
import { h, link, muted } from "../dom.js";
import { badge, count, orderBadge, shortID } from "../format.js";
import { conditionsOf } from "./balance.js";

/** @param {Order} order */
export const orderName = (order) => `order ${order.externalId ?? order.id}`;

/** @param {Order} order */
export const orderLink = (order) => link(`orders/${order.id}`, order.externalId ?? shortID(order.id));

/** @param {Order} order */
export const orderBadges = (order) => h("span", "badges", orderBadge(order), conditionsOf(order).map(badge));

/** @param {Order} order */
export function customerName({ shippingAddress, billingAddress, email, customerId, deleted, erasedAt }) {
  return billingAddress?.name ?? shippingAddress?.name ?? email ?? customerId ?? (!deleted && muted(erasedAt ? "Erased" : "Guest"));
}

/** @param {Item} item */
export const itemName = ({ name, sku }) => name ?? sku ?? "";

/**
 * What a shipment or a refund holds.
 * @param {LineQuantity[] | undefined} parts
 * @param {Order} order
 */
export const partNames = (parts = [], { items = [] }) =>
  parts.map(({ line, quantity }) => `${count(quantity)} × ${itemName(items[line - 1])}`);

/**
 * The first few of a list, in one line.
 * @param {string[]} names
 */
export function someOf(names) {
  const shown = 4;
  return names.slice(0, shown).join(", ") + (names.length > shown ? ` and ${count(names.length - shown)} more` : "");
}
