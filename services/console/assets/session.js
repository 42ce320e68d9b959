// Keeps the API key, for this tab only.

// The name carries the version of what is stored.
const item = "orderfeed.v1.key";

export const currentKey = () => sessionStorage.getItem(item);

/** @param {string} key */
export const keepKey = (key) => sessionStorage.setItem(item, key);

/** Moves a key from the address's fragment, which no server sees, into the session. */
export function takeKeyFromAddress() {
  if (!location.hash.startsWith("#key=")) return;
  const key = new URLSearchParams(location.hash.slice(1)).get("key") ?? "";
  history.replaceState(null, "", location.pathname);
  keepKey(key);
}

/** @param {string} [reason] Why, if the user did not ask for it. */
export function signOut(reason) {
  sessionStorage.removeItem(item);
  dispatchEvent(new CustomEvent("signout", { detail: reason }));
}
