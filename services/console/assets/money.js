// Exact arithmetic on amounts, which are counted in millionths because the API allows six decimals.

const places = 6;

/** @param {string} [decimal] Unset is zero. */
export function parse(decimal = "0") {
  const [whole, fraction = ""] = decimal.split(".");
  return BigInt(whole + fraction.padEnd(places, "0"));
}

/** @param {bigint[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0n);

/**
 * The decimals that the order's currency has. The server writes every amount with at least those.
 * @param {Order} order
 */
const decimalsOf = ({ total = "", items = [] }) =>
  Math.min(...[total, ...items.map((item) => item.unitPrice)].map((text) => text.split(".")[1]?.length ?? 0));

/**
 * Writes a value as the order's own amounts are written. It never rounds.
 * @param {bigint} value
 * @param {Order} order
 */
export function decimal(value, order) {
  const digits = String(value < 0n ? -value : value).padStart(places + 1, "0");
  const fraction = digits.slice(-places).replace(/0+$/, "").padEnd(decimalsOf(order), "0");
  return (value < 0n ? "-" : "") + digits.slice(0, -places) + (fraction && `.${fraction}`);
}

/**
 * Drops what is less than the smallest coin.
 * @param {bigint} value
 * @param {Order} order
 */
export const inWholeCoins = (value, order) => value - (value % 10n ** BigInt(places - decimalsOf(order)));

/** @param {Item} item */
export const lineTotal = ({ unitPrice, quantity }) => parse(unitPrice) * BigInt(quantity);
