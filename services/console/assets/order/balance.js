// Works out what an order has left to pay, ship and refund, by the server's rules. The server still checks each entry.
import { parse, sum } from "../money.js";

/** @param {Order} order */
export const isSent = ({ status }) => status === "SHIPPED" || status === "DELIVERED";

/** @param {Order} order */
export const isPaid = ({ status, paidAt }) => status === "PAID" || Boolean(paidAt);

/**
 * The quantity of each line that the entries name.
 * @param {Order} order
 * @param {{items?: LineQuantity[]}[]} entries
 */
function quantitiesIn({ items = [] }, entries = []) {
  const quantities = items.map(() => 0);
  for (const { line, quantity } of entries.flatMap((entry) => entry.items ?? [])) quantities[line - 1] += quantity;
  return quantities;
}

/** @param {Order} order */
export function balanceOf(order) {
  const total = parse(order.total);
  const due = total > 0n ? total : 0n;
  // An order that is paid or shipped, and has no entries for that, counts as paid or shipped in full.
  const paid = order.payments ? sum(order.payments.map(({ amount }) => parse(amount))) : isPaid(order) ? due : 0n;
  const shipped = quantitiesIn(order, order.shipments);
  const refunded = quantitiesIn(order, order.refunds);
  const lines = (order.items ?? []).map((item, i) => {
    const sold = Math.max(item.quantity, 0);
    return {
      item, line: i + 1, shipped: shipped[i], refunded: refunded[i],
      toShip: isSent(order) ? 0 : sold - shipped[i], toRefund: sold - refunded[i],
    };
  });
  return { paid, owed: order.status === "CANCELLED" ? 0n : due - paid, refundable: paid - parse(order.refundedTotal), lines };
}

/**
 * What the status alone does not say, as names for badges. It needs only the order's payments, shipments and totals.
 * @param {Order} order
 */
export function conditionsOf(order) {
  const { paid, owed, refundable } = balanceOf({ ...order, items: [], shipments: [], refunds: [] });
  return [
    owed > 0n && paid > 0n && "PARTLY_PAID",
    owed > 0n && paid === 0n && isSent(order) && "NOT_PAID",
    order.shipments && !isSent(order) && "PARTLY_SHIPPED",
    order.refundedTotal && (refundable > 0n ? "PARTLY_REFUNDED" : "REFUNDED"),
    order.erasedAt && "ERASED",
  ].filter((name) => typeof name === "string");
}
