// Says what went wrong in the words of the screens, not in those of the API.
import { ApiError } from "./api.js";
import { fieldLabel } from "./format.js";

/**
 * The API's names for what the forms call otherwise.
 * @type {Record<string, string>}
 */
const labels = {
  fromDate: "the first day", paidFrom: "the first day", toDate: "the last day", paidTo: "the last day",
  customerId: "the customer id", externalId: "the order number", reference: "the reference", email: "the email address",
  url: "the address", callbackUrl: "the address to notify", amount: "the amount", quantity: "a quantity", sku: "the SKU",
  maxEvents: "the number of changes in a request", cursor: "the position", ids: "the order id", includeDeleted: "“Deleted too”",
};

/** @param {string} text */
const sentence = (text) => text.slice(0, 1).toUpperCase() + text.slice(1) + (/[.?!]\s*$/.test(text) ? "" : ".");

/** @param {{field: string, reason: string}} fault */
function faultText({ field, reason }) {
  const name = field.split(".").at(-1)?.replace(/\[\d+\]$/, "") ?? "";
  const plainReason = reason.replace(/\b(?:filter\.)?([a-z]+[A-Z]\w+)/g, (whole, word) => labels[word] ?? whole);
  return sentence(name ? `${labels[name] ?? `the ${fieldLabel(name).toLowerCase()}`} ${plainReason}` : plainReason);
}

/**
 * Messages whose advice is meant for programs.
 * @type {Record<string, string>}
 */
const messages = {
  CURSOR_EXPIRED: "The server no longer keeps the changes from that point.",
  INVALID_CURSOR: "The position in this address is not valid.",
  IDEMPOTENCY_KEY_IN_USE: "The server is still working on this. Wait a moment and try again.",
  UNAVAILABLE: "The server cannot answer just now. Trying again is safe.",
  RATE_LIMITED: "The server has too much to do for this account. Wait a moment and try again.",
  EXPORT_EXPIRED: "Its files have been removed.",
};

/**
 * What to do about a failed export, in place of the server's advice, which names the fields of a request.
 * @type {Record<string, string>}
 */
const exportAdvice = {
  EXPORT_TOO_LARGE: "Choose fewer orders, or export files for a program and clear “In one file”.",
  EXPORT_TIMED_OUT: "Start a new export, perhaps of fewer orders.",
};

/** @param {Problem} problem */
export function explainFailedExport({ code, message }) {
  const [cause] = message.split(". ");
  return exportAdvice[code] ? `${sentence(cause)} ${exportAdvice[code]}` : message;
}

/** @param {unknown} error */
export function explain(error) {
  if (!(error instanceof ApiError)) {
    reportError(error);
    return "The console failed. Reload the page.";
  }
  const { code, details, message } = error.problem;
  return messages[code] ?? (details?.length ? details.map(faultText).join(" ") : sentence(message.trim()));
}
