// Turns the API's values into what people read. Money is never a floating-point number.
import { h, muted } from "./dom.js";
import { decimal } from "./money.js";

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

/** @param {string} text */
export const amount = (text) => text.replace(/\d+/, (whole) => count(BigInt(whole)));

/** @param {Order} order */
export const total = (order) => order.total && [amount(order.total), " ", muted(order.currency)];

/**
 * An amount with its currency, for a sentence.
 * @param {bigint} value
 * @param {Order} order
 */
export const money = (value, order) => `${amount(decimal(value, order))} ${order.currency}`;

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

/** @param {string} iso */
export const day = (iso) => days.format(new Date(iso));

/**
 * Times are shown in UTC, as the date filters count in UTC days.
 * @param {string | null | undefined} iso
 */
export const time = (iso) => iso && h("time", { datetime: iso, title: iso }, day(iso), " ", muted(iso.slice(11, 19)));

/** @param {string} constant */
export const words = (constant) => constant.slice(0, 1).toUpperCase() + constant.slice(1).toLowerCase().replaceAll("_", " ");

/** @type {Record<string, string>} */
const fieldLabels = { externalId: "Order number", sku: "SKU", at: "Time", line1: "Street", line2: "Second line" };

/** @param {string} name A field's name in the API, such as `unitPrice`. */
export const fieldLabel = (name) => fieldLabels[name] ?? words(name.replace(/[A-Z]/g, " $&"));

/**
 * The end of an id, which is its random part.
 * @param {string} id
 */
export const shortID = (id) => h("code", { title: id }, id.replace(/_.+(.{8})$/, "_…$1"));

/** @type {Record<string, string>} */
const tones = {
  PENDING: "warn", APPROVED: "info", PAID: "accent", SHIPPED: "info", DELIVERED: "good", DELETED: "bad",
  PARTLY_PAID: "warn", PARTLY_SHIPPED: "warn", NOT_PAID: "warn",
  QUEUED: "warn", RUNNING: "info", PARTIAL: "info", COMPLETED: "good", READY: "good", FAILED: "bad", TIMED_OUT: "bad",
  ENABLED: "good", FAILING: "bad", RETRYING: "warn", LIVE: "good", PAUSED: "warn", RECONNECTING: "warn", STOPPED: "bad",
};

/** @param {string} status */
export const badge = (status) => h("span", `badge ${tones[status] ?? "plain"}`, words(status));

/** @param {Order} order */
export const orderBadge = (order) => badge(order.status ?? "DELETED");

export const orderStatuses = ["PENDING", "APPROVED", "PAID", "SHIPPED", "DELIVERED", "CANCELLED"];
