import { form, input } from "../controls.js";
import { code, h } from "../dom.js";
import { keepKey } from "../session.js";

/**
 * @param {string | undefined} reason Why the last key was dropped.
 * @param {() => Promise<void>} enter
 */
export function signInScreen(reason, enter) {
  return h("main", "alone", h("span", "brand", "Orderfeed"), h("section", "card signin",
    h("h1", {}, "Sign in"),
    h("p", "muted", "The console keeps your key until you sign out or close its last tab. It sends the key only to this server."),
    h("p", { class: "notice bad", role: "alert" }, reason),
    form(input("API key", "key", { type: "password", required: true }), "Sign in", ({ key }) => {
      keepKey(key ?? "");
      return enter();
    }),
    h("p", "muted", "No key? ", code("orderfeed dev"), " prints one, and ", code("orderfeed keys create"), " makes more.")),
  h("a", { href: "/docs" }, "API reference"));
}
