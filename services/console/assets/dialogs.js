// Dialogs that show something, or ask before an action.
import { button, form, plainButton } from "./controls.js";
import { h } from "./dom.js";

/**
 * @param {string} title
 * @param {(close: () => void) => Content} body
 * @param {string} [style]
 */
function open(title, body, style) {
  // If the focus went to a field, a second press of Enter would answer the question.
  const dialog = h("dialog", { class: style, "aria-label": title }, h("h2", { tabindex: "-1", autofocus: true }, title));
  dialog.append(h("div", {}, body(() => dialog.close())));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @param {string} title
 * @param {Content} body
 * @param {string} [style]
 */
export const show = (title, body, style) =>
  open(title, (close) => [body, h("div", "actions", plainButton("Close", close))], style);

/**
 * Asks before an action. The dialog stays open until the action has succeeded, so that a failure loses nothing that was entered.
 * @param {Question} question
 * @param {(values: Values, say: Say) => unknown} action
 */
export function ask({ title, effect, fields, verb, danger }, action) {
  open(title, (close) => [h("p", "muted", effect), form(fields, verb, async (values, say) => {
    await action(values, say);
    close();
  }, { style: danger ? "danger" : "primary", beside: plainButton("Go back", close) })]);
}

/**
 * A button that asks before its action.
 * @param {string} text
 * @param {() => Question} question
 * @param {(values: Values, say: Say) => unknown} action
 * @param {Parameters<typeof button>[2]} [options]
 */
export const askingButton = (text, question, action, options) => button(text, () => ask(question(), action), options);
