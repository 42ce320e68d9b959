// Shows the screen that the address's fragment names, or the sign-in form.
import { get } from "./api.js";
import { plainButton } from "./controls.js";
import { code, fill, h, link, muted } from "./dom.js";
import { card, failure, heading, loading, state } from "./layout.js";
import { showMessagesOf, toasts } from "./messages.js";
import { deliveriesScreen } from "./screens/deliveries.js";
import { deliveryScreen } from "./screens/delivery.js";
import { endpointScreen } from "./screens/endpoint.js";
import { endpointsScreen } from "./screens/endpoints.js";
import { erasuresScreen } from "./screens/erasures.js";
import { exportScreen } from "./screens/export.js";
import { exportsScreen } from "./screens/exports.js";
import { feedScreen } from "./screens/feed.js";
import { orderScreen } from "./screens/order.js";
import { ordersScreen } from "./screens/orders.js";
import { signInScreen } from "./screens/signin.js";
import { askOtherTabs, currentKey, signOut, takeKeyFromAddress } from "./session.js";
import { beginVisit } from "./visits.js";

/**
 * @typedef {object} Section
 * @property {string} name
 * @property {string} title
 * @property {Scope[]} scopes
 * @property {(visit: Visit) => Content} all
 * @property {(visit: Visit) => Content} [one]
 */

/** @type {Section[]} */
const sections = [
  { name: "orders", title: "Orders", scopes: ["orders:read"], all: ordersScreen, one: orderScreen },
  { name: "feed", title: "Feed", scopes: ["orders:read"], all: feedScreen },
  { name: "exports", title: "Exports", scopes: ["orders:read", "exports"], all: exportsScreen, one: exportScreen },
  { name: "webhooks", title: "Webhooks", scopes: ["webhooks"], all: endpointsScreen, one: endpointScreen },
  { name: "deliveries", title: "Deliveries", scopes: ["webhooks"], all: deliveriesScreen, one: deliveryScreen },
  { name: "erasures", title: "Erasures", scopes: ["erasures"], all: erasuresScreen },
];

let leaving = new AbortController();
/** @type {{key: string, me: Me} | undefined} */
let known;

/** Ends whatever the present screen has under way, and returns the next one's signal. */
function leave() {
  leaving.abort();
  leaving = new AbortController();
  showMessagesOf("");
  return leaving.signal;
}

/** @param {string} [reason] */
function showSignIn(reason) {
  leave();
  known = undefined;
  document.title = "Sign in · Orderfeed";
  fill(document.body, signInScreen(reason, navigate));
  document.querySelector("input")?.focus();
}

/**
 * @param {Me} me
 * @param {Section | undefined} current
 */
const sidebar = (me, current) => h("header", "sidebar",
  h("a", { class: "brand", href: "#/" }, "Orderfeed"),
  h("nav", { "aria-label": "Screens" }, sections.map((section) =>
    h("a", { href: `#/${section.name}`, "aria-current": section === current && "page" }, section.title))),
  h("div", "account", h("a", { href: "/docs" }, "API reference"),
    h("div", "tenant", muted("Account"), h("strong", { title: me.scopes.join(", ") }, me.tenant)),
    plainButton("Sign out", signOut, "small")));

/**
 * @param {Section | undefined} section
 * @param {Visit} visit
 */
function screen(section, visit) {
  const show = visit.id ? section?.one : section?.all;
  if (!section || !show || !/^[\w-]*$/.test(visit.id)) {
    return card("", state("There is no such screen", "The address may have been cut short.", link("orders", "Go to the orders")));
  }
  const missing = section.scopes.filter((scope) => !visit.me.scopes.includes(scope));
  if (missing.length === 0) return show(visit);
  const flags = section.scopes.map((scope) => `--scope ${scope}`).join(" ");
  return [heading(section.title, ""),
    card("", state(`This key lacks the ${missing.length > 1 ? "scopes" : "scope"} ${missing.join(" and ")}`,
      "Sign in with another key. An operator can make one:",
      code(`orderfeed keys create --tenant ${visit.me.tenant} ${flags}`)))];
}

/** @param {string} [reason] Why the last key was dropped. */
async function navigate(reason) {
  takeKeyFromAddress();
  const key = currentKey();
  if (!key) return showSignIn(reason);
  const signal = leave();
  if (known?.key !== key) {
    fill(document.body, h("main", "alone", loading()), toasts);
    try {
      known = { key, me: await get("me", signal) };
    } catch (error) {
      if (signal.aborted) return;
      fill(document.body, h("main", "alone", card("", failure(error, navigate)), plainButton("Sign out", signOut)));
      return;
    }
  }
  const { me } = known;
  if (location.hash.length <= "#/".length) {
    const first = sections.find(({ scopes }) => scopes.every((scope) => me.scopes.includes(scope)));
    history.replaceState(null, "", `#/${first?.name ?? "orders"}`);
  }
  const visit = beginVisit(me, signal, navigate);
  const section = sections.find(({ name }) => name === visit.section);
  showMessagesOf(visit.route.split("?")[0]);
  document.title = [section?.title, "Orderfeed"].filter(Boolean).join(" · ");
  const main = h("main", { tabindex: "-1" }, screen(section, visit));
  document.body.replaceChildren(h("div", "shell", sidebar(me, section), main), toasts);
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function start() {
  takeKeyFromAddress();
  if (!currentKey()) await askOtherTabs();
  addEventListener("hashchange", () => navigate());
  addEventListener("keychange", (event) => navigate(/** @type {CustomEvent<string | undefined>} */ (event).detail));
  // The browser may keep this page for Back, and show it again after a sign-out. So it keeps an empty one.
  addEventListener("pagehide", () => {
    leave();
    fill(document.body);
  });
  addEventListener("pageshow", ({ persisted }) => persisted && navigate());
  await navigate();
}

void start();
