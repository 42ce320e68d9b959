// What the console asks before it records a payment, a shipment or a refund, and the request that the answer makes.
import { invalid } from "../api.js";
import { input } from "../controls.js";
import { h, muted } from "../dom.js";
import { count, money, plural } from "../format.js";
import { decimal, inWholeCoins, lineTotal, parse, sum } from "../money.js";
import { balanceOf } from "./balance.js";
import { itemName, orderName } from "./names.js";

/** @typedef {import("./cards.js").Line} Line */

const amountPattern = /^\d{1,32}(\.\d{1,6})?$/;

/**
 * @param {bigint} value
 * @param {Order} order
 */
const amountField = (value, order) =>
  input(`Amount in ${order.currency}`, "amount", { value: decimal(value, order), inputmode: "decimal", required: true });

/** @param {Values} values */
function amountOf({ amount = "" }) {
  if (!amountPattern.test(amount)) throw invalid("Write the amount with digits and a point only, such as 1200.50.");
  return amount;
}

/**
 * Words a button with the amount that was entered.
 * @param {string} verb
 * @param {Order} order
 * @returns {(values: Values) => string}
 */
const withAmount = (verb, order) => ({ amount = "" }) =>
  (amountPattern.test(amount) ? `${verb} ${money(parse(amount), order)}` : verb);

/**
 * A quantity to enter for each line that has something left.
 * @param {Line[]} lines
 * @param {"toShip" | "toRefund"} left
 */
const quantityFields = (lines, left) => h("div", "quantities", lines.filter((line) => line[left] > 0).map((line) => {
  const most = String(line[left]);
  return h("label", {},
    h("span", {}, itemName(line.item), line.refunded > 0 && h("div", "muted", `${count(line.refunded)} refunded`)),
    h("input", { type: "number", name: `line${line.line}`, min: "0", max: most, value: left === "toShip" ? most : "0" }),
    muted(`of ${count(line[left])}`));
}));

/**
 * @param {Line[]} lines
 * @param {Values} values
 * @returns {LineQuantity[]}
 */
const chosenLines = (lines, values) =>
  lines.map(({ line }) => ({ line, quantity: Number(values[`line${line}`] ?? 0) })).filter(({ quantity }) => quantity > 0);

/**
 * @param {Order} order
 * @returns {EntryQuestion}
 */
export function paymentQuestion(order) {
  const { owed } = balanceOf(order);
  return {
    title: `Record a payment for ${orderName(order)}`,
    effect: `${money(owed, order)} is still owed. ` +
      "The order counts as paid once all of it has come. A payment cannot be removed later.",
    fields: [amountField(owed, order), input("Method", "method", { placeholder: "card" }), input("Reference", "reference")],
    verb: withAmount("Record", order),
    body: (values) => ({ amount: amountOf(values), method: values.method, reference: values.reference }),
  };
}

/**
 * @param {Order} order
 * @returns {EntryQuestion}
 */
export function shipmentQuestion(order) {
  const { lines } = balanceOf(order);
  const left = lines.reduce((total, { toShip }) => total + toShip, 0);
  /** @param {Values} values */
  const chosen = (values) => chosenLines(lines, values).reduce((total, { quantity }) => total + quantity, 0);
  return {
    title: `Ship ${orderName(order)}`,
    effect: "Lower a quantity to ship only a part. The order counts as shipped once nothing is left. " +
      "A shipment cannot be removed later.",
    fields: [quantityFields(lines, "toShip"), input("Carrier", "carrier"), input("Tracking number", "trackingNumber")],
    verb: (values) =>
      (chosen(values) === left ? "Ship all that is left" : `Ship ${count(chosen(values))} of ${plural(left, "item")}`),
    body(values) {
      if (chosen(values) === 0 && left > 0) throw invalid("Enter a quantity for at least one item.");
      const items = chosen(values) === left ? undefined : chosenLines(lines, values);
      return { carrier: values.carrier, trackingNumber: values.trackingNumber, items };
    },
  };
}

/**
 * What the customer paid for some of the items, or "" if a discount or tax on the whole order leaves that open.
 * @param {LineQuantity[]} parts
 * @param {Order} order
 */
function priceOf(parts, order) {
  const { items = [], charges = [], taxIncluded } = order;
  if (charges.some(({ type }) => type === "DISCOUNT" || type === "TAX" && !taxIncluded)) return "";
  const price = sum(parts.map(({ line, quantity }) => {
    const item = items[line - 1];
    const charged = lineTotal(item) - parse(item.discount) + (taxIncluded ? 0n : parse(item.tax));
    return (charged * BigInt(quantity)) / BigInt(item.quantity);
  }));
  return price > 0n ? decimal(inWholeCoins(price, order), order) : "";
}

/**
 * @param {Order} order
 * @returns {EntryQuestion}
 */
export function refundQuestion(order) {
  const { lines, refundable } = balanceOf(order);
  const [quantities, amountLabel] = [quantityFields(lines, "toRefund"), amountField(refundable, order)];
  const amount = /** @type {HTMLInputElement} */ (amountLabel.control ?? amountLabel.lastElementChild);
  let typed = false;
  amount.addEventListener("input", () => (typed = true));
  quantities.addEventListener("input", () => {
    const values = Object.fromEntries([...quantities.querySelectorAll("input:valid")].map((field) =>
      [field.getAttribute("name"), /** @type {HTMLInputElement} */ (field).value]));
    if (!typed) amount.value = priceOf(chosenLines(lines, values), order);
  });
  return {
    title: `Refund ${orderName(order)}`,
    effect: `Up to ${money(refundable, order)} can be refunded. This records the refund for good. ` +
      "It moves no money, so also refund it with your payment provider.",
    fields: [quantities, amountLabel, input("Reason", "reason"), input("Reference", "reference")],
    verb: withAmount("Refund", order),
    danger: true,
    body: (values) =>
      ({ amount: amountOf(values), reason: values.reason, reference: values.reference, items: chosenLines(lines, values) }),
  };
}
