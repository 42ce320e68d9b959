// What can be done to an order. Each action applies only to the version on the screen.
import { hasCode, write } from "../api.js";
import { button, choice } from "../controls.js";
import { askingButton } from "../dialogs.js";
import { h, muted } from "../dom.js";
import { money, time } from "../format.js";
import { balanceOf, isPaid, isSent } from "./balance.js";
import { askToErase } from "./erasure.js";
import { orderName } from "./names.js";
import { paymentQuestion, refundQuestion, shipmentQuestion } from "./questions.js";

/**
 * @param {Order} order
 * @param {() => Promise<void>} reload
 */
function changerOf(order, reload) {
  /**
   * @param {string} path Under the order's own. Without one, the order is deleted.
   * @param {string} done
   * @param {Say} say
   * @param {object} [body]
   */
  return async (path, done, say, body) => {
    try {
      await write(path ? "POST" : "DELETE", `orders/${order.id}${path}`, { version: order.version, body });
      say(done);
    } catch (error) {
      if (!hasCode(error, "VERSION_MISMATCH", "NOT_FOUND")) throw error;
      say(`Someone else ${hasCode(error, "NOT_FOUND") ? "deleted" : "changed"} this order first, so nothing was done.`, "bad");
    }
    await reload();
  };
}

/** @typedef {ReturnType<typeof changerOf>} Changer */

/**
 * @param {Changer} change
 * @param {{text: string, path: string, done: string, question: () => EntryQuestion}} entry
 */
function entryButton(change, { text, path, done, question }) {
  /** @type {EntryQuestion} */
  let asked;
  const ask = () => {
    asked = question();
    return asked;
  };
  return askingButton(text, ask, (values, say) => change(path, done, say, asked.body(values)));
}

/**
 * The four steps of an order. Each keeps its place when it is taken, so that a second click cannot take the next one.
 * @param {Order} order
 * @param {Visit} visit
 * @param {() => Promise<void>} reload
 */
export function steps(order, { me }, reload) {
  const change = changerOf(order, reload);
  const { status = "" } = order;
  /** @type {(text: string, path: string, done: string) => HTMLElement} */
  const oneClick = (text, path, done) => button(text, (say) => change(path, done, say));
  const all = [
    {
      title: "Approval", done: "Approved", taken: status === "APPROVED" || !!order.approvedAt, at: order.approvedAt,
      action: status === "PENDING" && oneClick("Approve", "/approval", "Approved the order."), otherwise: "Not needed",
    },
    {
      title: "Payment", done: "Paid", taken: isPaid(order), at: order.paidAt,
      action: status !== "CANCELLED" && oneClick("Mark paid", "/payment", "Marked the order as paid."),
    },
    {
      title: "Shipment", done: "Shipped", taken: isSent(order), at: order.shippedAt, otherwise: "After approval or payment",
      action: ["APPROVED", "PAID"].includes(status) &&
        entryButton(change,
          { text: "Ship", path: "/shipments", done: "Recorded the shipment.", question: () => shipmentQuestion(order) }),
    },
    {
      title: "Delivery", done: "Delivered", taken: status === "DELIVERED", at: order.deliveredAt, otherwise: "After shipment",
      action: status === "SHIPPED" && oneClick("Mark delivered", "/delivery", "Marked the order as delivered."),
    },
  ];
  return h("ol", "steps", all.map(({ title, done, taken, at, action, otherwise }) => {
    if (taken) return h("li", "taken", h("strong", {}, done), h("div", {}, time(at)));
    const waiting = status === "CANCELLED" ? "Cancelled" : action ? "Not yet" : otherwise;
    return h("li", {}, h("strong", {}, title), h("div", {}, me.scopes.includes("orders:write") && action || muted(waiting)));
  }));
}

/**
 * @param {Order} order
 * @param {Visit} visit
 */
function eraseButton(order, visit) {
  const { id, customerId, email } = order;
  const text = "Erase personal data";
  const thisOrder = () => askToErase({ orderIds: [id] }, orderName(order), visit);
  if (!customerId && !email) return button(text, thisOrder);
  const options = [
    ["order", "Only this order"],
    ...(customerId ? [["customer", "Every order of this customer", customerId]] : []),
    ...(email ? [["email", "Every order with this email address", email]] : []),
  ];
  return askingButton(text, () => ({
    title: "Erase from which orders?", effect: "The next step says what is removed.", verb: "Continue",
    fields: choice("Which orders", "whose", options),
  }), ({ whose }) => {
    if (whose === "customer") return askToErase({ customerId }, `customer ${customerId}`, visit);
    return whose === "email" ? askToErase({ email }, email ?? "", visit) : thisOrder();
  });
}

/**
 * The buttons for all that is not a step. Each asks first.
 * @param {Order} order
 * @param {Visit} visit
 * @param {() => Promise<void>} reload
 */
export function otherActions(order, visit, reload) {
  const erasing = visit.me.scopes.includes("erasures") && eraseButton(order, visit);
  if (order.deleted) return erasing;
  if (!visit.me.scopes.includes("orders:write")) return [muted("This API key can read orders, but not change them."), erasing];
  const change = changerOf(order, reload);
  const { owed, refundable } = balanceOf(order);
  const notRefunded = refundable > 0n ? ` This does not refund the ${money(refundable, order)} that was paid.` : "";
  return [
    owed > 0n && entryButton(change,
      { text: "Record payment", path: "/payments", done: "Recorded the payment.", question: () => paymentQuestion(order) }),
    refundable > 0n && entryButton(change,
      { text: "Refund", path: "/refunds", done: "Recorded the refund.", question: () => refundQuestion(order) }),
    ["PENDING", "APPROVED", "PAID"].includes(order.status ?? "") && askingButton("Cancel order", () => ({
      title: `Cancel ${orderName(order)}?`, verb: "Cancel order", danger: true,
      effect: `It can then no longer be paid or shipped, and it cannot be reopened.${notRefunded}`,
    }), (_, say) => change("/cancellation", "Cancelled the order.", say)),
    erasing,
    askingButton("Delete", () => ({
      title: `Delete ${orderName(order)}?`, verb: "Delete order", danger: true,
      effect: "It leaves the lists, new exports and every synced copy, and cannot be brought back. " +
        `Its earlier versions stay for a while, with their personal data.${notRefunded}`,
    }), (_, say) => change("", "Deleted the order.", say)),
  ];
}
