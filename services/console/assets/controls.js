// Buttons and forms. Each shows its own failure and ignores presses while it works.
import { fill, h } from "./dom.js";
import { sayOn } from "./messages.js";
import { explain } from "./problems.js";

const secondClickMs = 1000;
const samePlacePixels = 6;

/** @type {{click: MouseEvent, name: string} | undefined} */
let previous;

/**
 * Tells whether a click was meant for the button that stood in this place a moment ago.
 * @param {MouseEvent} click
 * @param {string} name
 */
function isSecondClick(click, name) {
  const byKeyboard = click.detail === 0;
  if (byKeyboard) return false;
  const second = click.detail > 1 || previous !== undefined && previous.name !== name &&
    click.timeStamp - previous.click.timeStamp < secondClickMs &&
    Math.hypot(click.x - previous.click.x, click.y - previous.click.y) < samePlacePixels;
  if (!second) previous = { click, name };
  return second;
}

/**
 * @param {HTMLElement} control
 * @param {(say: Say) => unknown} action
 * @param {HTMLElement} [fault] Where a failure shows, for as long as that is on the screen.
 */
async function busy(control, action, fault) {
  if (control.ariaBusy || control.ariaDisabled) return;
  control.ariaBusy = "true";
  const say = sayOn();
  try {
    await action(say);
  } catch (error) {
    if (fault?.isConnected) fill(fault, explain(error));
    else say(explain(error), "bad");
  } finally {
    control.ariaBusy = null;
  }
}

/**
 * A button that changes something on the server.
 * @param {string} text
 * @param {(say: Say) => unknown} action
 * @param {{style?: string, of?: string}} [options] `of` tells apart buttons with the same text.
 */
export function button(text, action, { style = "", of } = {}) {
  const name = of ? `${text} ${of}` : text;
  const element = h("button", { type: "button", class: `button ${style}`, "aria-label": of && name }, text);
  element.addEventListener("click", (click) => {
    if (!isSecondClick(click, name)) void busy(element, action);
  });
  return element;
}

/**
 * A button that changes only what is shown.
 * @param {string} text
 * @param {() => unknown} action
 * @param {string} [style]
 */
export function plainButton(text, action, style = "") {
  const element = h("button", { type: "button", class: `button ${style}` }, text);
  element.addEventListener("click", () => action());
  return element;
}

/**
 * @param {string} label
 * @param {string} name
 * @param {Record<string, string | boolean | undefined>} [attributes]
 */
export const input = (label, name, attributes) =>
  h("label", "field", h("span", {}, label), h("input", { name, autocomplete: "off", spellcheck: "false", ...attributes }));

/**
 * @param {string} label
 * @param {string} name
 * @param {string[][]} choices Pairs of a value and its text.
 * @param {string} [chosen]
 */
export function select(label, name, choices, chosen) {
  const options = choices.map(([value, text]) => new Option(text, value, value === chosen, value === chosen));
  return h("label", "field", h("span", {}, label), h("select", { name }, options));
}

/**
 * @param {string} label
 * @param {string} name
 * @param {string} value
 * @param {boolean} [checked]
 */
export const checkbox = (label, name, value, checked) =>
  h("label", "check", h("input", { type: "checkbox", name, value, checked }), label);

/**
 * A choice of one among a few, which starts on the first.
 * @param {string} label
 * @param {string} name
 * @param {string[][]} options A value, its text and perhaps an explanation.
 */
export const choice = (label, name, options) => h("div", { class: "choices", role: "radiogroup", "aria-label": label },
  options.map(([value, text, explanation], i) => h("label", "choice", h("input", { type: "radio", name, value, checked: i === 0 }),
    h("span", {}, h("strong", {}, text), explanation && h("span", "muted", explanation)))));

/**
 * Fields that belong together.
 * @param {string} title
 * @param {Content[]} fields
 */
export const group = (title, ...fields) => h("fieldset", {}, title && h("legend", {}, title), h("div", "form", fields));

/**
 * Hides a group and leaves its fields out of the form's values, or brings both back.
 * @param {HTMLFieldSetElement} fields
 * @param {boolean} shown
 */
export function showGroup(fields, shown) {
  fields.hidden = !shown;
  fields.disabled = !shown;
}

/**
 * @param {HTMLFormElement} element
 * @param {string} name
 * @param {string} value
 */
export function setValue(element, name, value) {
  const field = element.elements.namedItem(name);
  if (field instanceof HTMLInputElement || field instanceof HTMLSelectElement) field.value = value;
}

/**
 * A form's fields that are not empty. Those of one name are joined by commas.
 * @param {HTMLFormElement} element
 */
export function valuesOf(element) {
  /** @type {Values} */
  const values = {};
  for (const [name, value] of new FormData(element)) {
    const text = String(value).trim();
    if (text) values[name] = values[name] ? `${values[name]},${text}` : text;
  }
  return values;
}

/**
 * @param {Content} fields
 * @param {string | ((values: Values) => string)} verb A function words the button from what has been entered.
 * @param {(values: Values, say: Say) => unknown} submit
 * @param {{style?: string, beside?: Content}} [options] The style of the button, and what stands before it.
 */
export function form(fields, verb, submit, { style = "primary", beside } = {}) {
  const fault = h("p", { class: "notice bad", role: "alert" });
  const go = h("button", `button ${style}`);
  const element = h("form", "form", fields, fault, h("div", "actions", beside, go));
  const word = () => fill(go, typeof verb === "string" ? verb : verb(valuesOf(element)));
  word();
  element.addEventListener("input", word);
  go.addEventListener("click", (click) => {
    if (isSecondClick(click, `submit ${go.textContent}`)) click.preventDefault();
  });
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    fill(fault);
    void busy(go, (say) => submit(valuesOf(element), say), fault);
  });
  return element;
}

/**
 * Text with a button that copies it.
 * @param {string} name
 * @param {string} text
 */
export function copyable(name, text) {
  const shown = h("pre", { tabindex: "0", "aria-label": name }, text);
  return h("div", "copyable", shown, button("Copy", async (say) => {
    try {
      await navigator.clipboard.writeText(text);
      say("Copied.");
    } catch {
      // Browsers give no clipboard to a page served over plain http.
      getSelection()?.selectAllChildren(shown);
      say("Selected. Copy it with the keyboard.");
    }
  }, { style: "small", of: name }));
}
