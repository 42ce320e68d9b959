// Buttons, forms and dialogs. Each shows its own failure and ignores presses while it works.
import { fill, h } from "./dom.js";
import { explain } from "./layout.js";

const toastMs = 4000;
export const toasts = h("div", { class: "toasts", "aria-live": "polite" });

/**
 * Bad news stays until it is dismissed or replaced.
 * @param {string} message
 * @param {"good" | "bad"} [tone]
 */
export function toast(message, tone = "good") {
  /** @type {HTMLElement} */
  const shown = h("div", `toast ${tone}`, h("span", {}, message),
    tone === "bad" && button("Dismiss", () => shown.remove(), { style: "small" }));
  toasts.replaceChildren(shown);
  if (tone === "good") setTimeout(() => shown.remove(), toastMs);
}

/**
 * @param {HTMLElement} control
 * @param {() => unknown} action
 * @param {(message: string) => void} complain
 */
async function busy(control, action, complain) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    complain(explain(error));
  } finally {
    control.ariaBusy = null;
  }
}

/**
 * @param {string} text
 * @param {() => unknown} action
 * @param {{style?: string, of?: string}} [options] `of` tells apart buttons with the same text.
 */
export function button(text, action, { style = "", of } = {}) {
  const element = h("button", { type: "button", class: `button ${style}`, "aria-label": of && `${text} ${of}` }, text);
  element.addEventListener("click", (event) => {
    // The second half of a double click would hit whichever write has moved into this place.
    if (event.detail < 2) void busy(element, action, (message) => toast(message, "bad"));
  });
  return element;
}

/**
 * @param {string} label
 * @param {string} name
 * @param {Record<string, string | boolean>} [attributes]
 */
export const input = (label, name, attributes) =>
  h("label", "field", label, h("input", { name, autocomplete: "off", spellcheck: "false", ...attributes }));

/**
 * @param {string} label
 * @param {string} name
 * @param {string[][]} choices Pairs of a value and its text.
 */
export function select(label, name, choices) {
  const options = choices.map(([value, text]) => new Option(text, value));
  return h("label", "field", label, h("select", { name }, options));
}

/**
 * @param {string} label
 * @param {string} name
 * @param {string} value
 * @param {boolean} [checked]
 */
export const checkbox = (label, name, value, checked) => h("label", "check", h("input", { type: "checkbox", name, value, checked }), label);

/**
 * A form's fields that are not empty. Those of one name are joined by commas.
 * @param {HTMLFormElement} element
 */
export function valuesOf(element) {
  const data = new FormData(element);
  const pairs = [...data.keys()].map((name) => /** @type {const} */ ([name, data.getAll(name).join(",").trim()]));
  return /** @type {Record<string, string | undefined>} */ (Object.fromEntries(pairs.filter(([, value]) => value)));
}

/**
 * @param {Content} fields
 * @param {string} verb
 * @param {(values: Record<string, string | undefined>) => unknown} submit
 */
export function form(fields, verb, submit) {
  const fault = h("p", { class: "notice bad", role: "alert" });
  const go = h("button", "button primary", verb);
  const element = h("form", "form", fields, go, fault);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    fill(fault);
    void busy(go, () => submit(valuesOf(element)), (message) => fill(fault, message));
  });
  return element;
}

/**
 * Opens a dialog, and resolves to whether the user chose the verb.
 * @param {string} title
 * @param {Content} body
 * @param {string} [verb] Without one, the dialog can only be closed.
 * @returns {Promise<boolean>}
 */
export function ask(title, body, verb) {
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title), h("div", "muted", body), h("div", "actions",
    button(verb ? "Go back" : "Close", () => dialog.close()), verb && button(verb, () => dialog.close(verb), { style: "danger" })));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === verb);
  }));
}

/**
 * Text with a button that copies it.
 * @param {string} name
 * @param {string} text
 */
export function copyable(name, text) {
  const shown = h("pre", { tabindex: "0", "aria-label": name }, text);
  return h("div", "copyable", shown, button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(text);
      toast("Copied.");
    } catch {
      // Browsers give no clipboard to a page served over plain http.
      getSelection()?.selectAllChildren(shown);
      toast("Selected. Copy it with the keyboard.");
    }
  }, { style: "small", of: name }));
}
