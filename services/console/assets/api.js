// Calls the public API. The key travels only as a header, and only to this origin.
import { waitFor } from "./messages.js";
import { currentKey, dropKey } from "./session.js";

// The server sends a heartbeat every 10 seconds, so a stream that is silent for this long is dead.
const silenceMs = 35_000;
const reconnectMs = 2000;
// The server gives up on a request after 15 seconds, and its own message says more than ours.
const answerMs = 20_000;

export class ApiError extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.message);
    this.problem = problem;
  }

  /** Whether the same request may succeed later. */
  get passing() {
    return ["UNREACHABLE", "UNAVAILABLE", "RATE_LIMITED", "INTERNAL", "IDEMPOTENCY_KEY_IN_USE"].includes(this.problem.code);
  }
}

/**
 * @param {unknown} error
 * @param {string[]} codes
 */
export const hasCode = (error, ...codes) => error instanceof ApiError && codes.includes(error.problem.code);

/**
 * A fault in what the user entered.
 * @param {string} message
 */
export const invalid = (message) => new ApiError({ code: "VALIDATION_FAILED", message });

/** @param {string} [message] */
const unreachable = (message = "The server cannot be reached. Check your connection, and that Orderfeed is running.") =>
  new ApiError({ code: "UNREACHABLE", message });

/** @param {Problem} problem */
function refusal(problem) {
  if (problem.code === "UNAUTHENTICATED") {
    dropKey(problem.message.includes("expired") ? "That key has expired." : "That key is unknown or has been revoked.");
  }
  return new ApiError(problem);
}

/** @param {Query} query */
export function encodeQuery(query) {
  const encoded = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value) encoded.set(name, value);
  }
  return encoded.size > 0 ? `?${encoded}` : "";
}

/**
 * @param {string} path Under /v1/.
 * @param {ApiRequest} request
 */
async function send(path, request) {
  const key = currentKey() ?? "";
  if (!/^[!-~]+$/.test(key)) throw refusal({ code: "UNAUTHENTICATED", message: "That is not an API key." });
  const headers = { ...request.headers, Authorization: `Bearer ${key}` };
  const response = await fetch(`/v1/${path}`, { ...request, headers, mode: "same-origin", redirect: "error" }).catch(() => {
    throw unreachable();
  });
  if (key !== currentKey()) throw unreachable("The key that made this request is no longer signed in.");
  if (response.ok) return response;
  /** @type {Problem | null} */
  const problem = await response.json().catch(() => null);
  throw problem?.code ? refusal(problem) : unreachable(`A proxy answered ${response.status} in place of Orderfeed. Try again.`);
}

/**
 * Sends a request and reads its whole answer, within the deadline.
 * @template T
 * @param {string} path
 * @param {ApiRequest} request
 * @returns {Promise<T>}
 */
async function call(path, request) {
  const deadline = AbortSignal.timeout(answerMs);
  const signal = AbortSignal.any(request.signal ? [request.signal, deadline] : [deadline]);
  try {
    const text = await waitFor(send(path, { ...request, signal }).then((response) => response.text()));
    return JSON.parse(text || "null");
  } catch (error) {
    if (!deadline.aborted) throw error instanceof ApiError ? error : unreachable();
    const advice = request.method ? "It may have done this or not. Trying again is safe, and will not do it twice." : "";
    throw unreachable(`The server did not answer in time. ${advice}`);
  }
}

/**
 * @template T
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {Query} [query]
 * @returns {Promise<T>}
 */
export const get = (path, signal, query = {}) => call(path + encodeQuery(query), { signal });

/**
 * The idempotency keys of writes whose outcome is unknown, so that trying one again cannot do it twice.
 * @type {Map<string, string>}
 */
const unsettled = new Map();
addEventListener("keychange", () => unsettled.clear());

/**
 * @template T
 * @param {"POST" | "PATCH" | "DELETE"} method
 * @param {string} path
 * @param {{body?: object, version?: number}} [options] The version is the one that the user saw.
 * @returns {Promise<T>}
 */
export async function write(method, path, { body, version } = {}) {
  const request = JSON.stringify([method, path, body, version]);
  const key = unsettled.get(request) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unsettled.set(request, key);
  const headers = {
    "Idempotency-Key": key,
    ...(body && { "Content-Type": "application/json" }),
    ...(version && { "If-Match": `"${version}"` }),
  };
  try {
    /** @type {T} */
    const result = await call(path, { method, headers, body: JSON.stringify(body) });
    unsettled.delete(request);
    return result;
  } catch (error) {
    if (error instanceof ApiError && !error.passing) unsettled.delete(request);
    throw error;
  }
}

/**
 * Reads one connection's messages until the server ends it.
 * @template T
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {(message: T) => void} receive
 * @param {() => void} opened
 */
async function readLines(path, signal, receive, opened) {
  const connection = new AbortController();
  let watchdog = 0;
  const expectMore = () => {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => connection.abort(), silenceMs);
  };
  try {
    expectMore();
    const response = await send(path,
      { headers: { Accept: "application/x-ndjson" }, signal: AbortSignal.any([signal, connection.signal]) });
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    opened();
    for (let rest = ""; ; expectMore()) {
      const chunk = await reader?.read().catch(() => undefined);
      if (chunk?.value === undefined) return;
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop() ?? "";
      for (const line of lines) {
        /** @type {T & Problem & {type?: string}} */
        const message = JSON.parse(line);
        if (message.type === "error") throw refusal(message);
        receive(message);
      }
    }
  } finally {
    clearTimeout(watchdog);
    connection.abort();
  }
}

/**
 * Follows a stream until the signal ends it or the server refuses for good, connecting again after anything else.
 * @template T
 * @param {() => string} path Asked at each connection, so that it can resume.
 * @param {AbortSignal} signal
 * @param {(message: T) => void} receive
 * @param {(connected: boolean) => void} report
 */
export async function follow(path, signal, receive, report) {
  while (!signal.aborted) {
    try {
      await readLines(path(), signal, receive, () => report(true));
    } catch (error) {
      if (!(error instanceof ApiError && error.passing)) throw error;
    }
    if (signal.aborted) return;
    report(false);
    await sleep(reconnectMs);
  }
}

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Runs a step after each pause, while the tab is visible, until the signal ends.
 * @param {number} pauseMs
 * @param {AbortSignal} signal
 * @param {() => unknown} step
 */
export async function repeat(pauseMs, signal, step) {
  for (await sleep(pauseMs); !signal.aborted; await sleep(pauseMs)) {
    if (!document.hidden) await step();
  }
}
