// Keeps the API key in the sessionStorage of each open tab, and never in storage that outlasts the tabs. A new tab gets
// it from an open one.

// The names carry the version of what is stored.
const keyItem = "orderfeed.v1.key";
// localStorage holds a random mark of the latest sign-out, and a tab holds the mark that it saw when it got its key.
// So a sign-out also ends the key of a tab that was asleep, closed or on another page at the time.
const markItem = "orderfeed.v1.signOut";
// An open tab answers within milliseconds. A later answer still counts, but the sign-in form shows meanwhile.
const answerWaitMs = 250;

const tabs = new BroadcastChannel("orderfeed.v1.session");
let askedForKey = false;

const latestMark = () => localStorage.getItem(markItem) ?? "";

export function currentKey() {
  if ((sessionStorage.getItem(markItem) ?? "") !== latestMark()) forgetKey();
  return sessionStorage.getItem(keyItem);
}

/** @param {string} key */
export function keepKey(key) {
  askedForKey = false;
  sessionStorage.setItem(keyItem, key);
  sessionStorage.setItem(markItem, latestMark());
}

function forgetKey() {
  sessionStorage.removeItem(keyItem);
  sessionStorage.removeItem(markItem);
}

/** @param {string} [reason] Why the key is gone, if the user did not ask for that in this tab. */
const announce = (reason) => dispatchEvent(new CustomEvent("keychange", { detail: reason }));

/** Moves a key from the address's fragment, which no server sees, into the session. */
export function takeKeyFromAddress() {
  if (!location.hash.startsWith("#key=")) return;
  const key = new URLSearchParams(location.hash.slice(1)).get("key") ?? "";
  history.replaceState(null, "", location.pathname);
  keepKey(key);
}

/** Asks the other tabs for their key, and gives them a moment to answer. */
export function askOtherTabs() {
  askedForKey = true;
  tabs.postMessage({});
  return new Promise((resolve) => setTimeout(resolve, answerWaitMs));
}

/**
 * Drops a key that the server refused. Other tabs may have other keys, so they stay signed in.
 * @param {string} reason
 */
export function dropKey(reason) {
  forgetKey();
  announce(reason);
}

/** Signs out every tab. */
export function signOut() {
  localStorage.setItem(markItem, crypto.getRandomValues(new Uint32Array(2)).join("-"));
  forgetKey();
  announce();
}

tabs.addEventListener("message", (/** @type {MessageEvent<{key?: string, mark?: string}>} */ { data }) => {
  const key = currentKey();
  if (!data.key && key) {
    tabs.postMessage({ key, mark: latestMark() });
  } else if (data.key && askedForKey && data.mark === latestMark()) {
    keepKey(data.key);
    announce();
  }
});

addEventListener("storage", ({ key }) => {
  if (key === markItem && !currentKey()) announce("You signed out in another tab.");
});
