// Turns the API's values into what people read. Money is never a floating-point number.
import { h, muted } from "./dom.js";

const counts = new Intl.NumberFormat("en-US");
const days = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });

/** @param {number | bigint} value */
export const count = (value) => counts.format(value);

/**
 * @param {number} value
 * @param {string} one
 * @param {string} [many]
 */
export const plural = (value, one, many = `${one}s`) => `${count(value)} ${value === 1 ? one : many}`;

/** @param {string} decimal */
export const amount = (decimal) => decimal.replace(/\d+/, (whole) => count(BigInt(whole)));

/** @param {Order} order */
export const total = (order) => order.total && [amount(order.total), " ", muted(order.currency)];

/**
 * The exact product, with as many decimals as the price.
 * @param {Item} item
 */
export function lineTotal({ unitPrice, quantity }) {
  const decimals = unitPrice.split(".")[1]?.length ?? 0;
  const product = BigInt(unitPrice.replace(".", "")) * BigInt(quantity);
  const digits = String(product < 0n ? -product : product).padStart(decimals + 1, "0");
  return (product < 0n ? "-" : "") + (decimals ? `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}` : digits);
}

/** @param {number} value */
export function bytes(value) {
  const power = Math.min(4, Math.floor(Math.log10(value || 1) / 3));
  return `${(value / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${ms} ms`;
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

/**
 * Times are shown in UTC, as the date filters count in UTC days.
 * @param {string | null | undefined} iso
 */
export const time = (iso) => iso && h("time", { datetime: iso, title: iso }, days.format(new Date(iso)), " ", muted(iso.slice(11, 19)));

/** @param {string} constant */
export const words = (constant) => constant.slice(0, 1).toUpperCase() + constant.slice(1).toLowerCase().replaceAll("_", " ");

/**
 * The end of an id, which is its random part.
 * @param {string} id
 */
export const shortID = (id) => h("code", { title: id }, id.replace(/_.+(.{8})$/, "_…$1"));

/** @type {Record<string, string>} */
const tones = {
  PENDING: "warn", APPROVED: "info", PAID: "accent", SHIPPED: "info", DELIVERED: "good", DELETED: "bad", CREATED: "good", UPDATED: "info",
  QUEUED: "warn", RUNNING: "info", PARTIAL: "info", COMPLETED: "good", READY: "good", FAILED: "bad", TIMED_OUT: "bad",
  ENABLED: "good", LIVE: "good", RECONNECTING: "warn", STOPPED: "bad",
};

/** @param {string} status */
export const tone = (status) => tones[status] ?? "plain";

/** @param {string} status */
export const badge = (status) => h("span", `badge ${tone(status)}`, words(status));

/** @param {Order} order */
export const orderBadge = (order) => badge(order.status ?? "DELETED");

export const orderStatuses = ["PENDING", "APPROVED", "PAID", "SHIPPED", "DELIVERED", "CANCELLED"];
