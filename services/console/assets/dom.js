// Builds the page from nodes. Nothing here parses HTML, so text stays text.

/**
 * @param {Content} content
 * @returns {(Node | string)[]}
 */
function flatten(content) {
  if (Array.isArray(content)) return content.flatMap(flatten);
  return content ? [content] : [];
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string | boolean | undefined>} [attributes] A string is the class.
 * @param {Content[]} content
 */
export function h(tag, attributes = {}, ...content) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (value) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...flatten(content));
  return element;
}

/** @param {Element} element */
const nameOf = (element) => element.getAttribute("aria-label") ?? element.textContent;

/**
 * Replaces what an element holds. The keyboard stays on the control of the same name, or else on the element.
 * @param {HTMLElement} element
 * @param {Content[]} content
 */
export function fill(element, ...content) {
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  element.replaceChildren(...flatten(content));
  if (!focused || focused === document.activeElement) return;
  const twin = [...element.querySelectorAll(focused.tagName)].find((other) => nameOf(other) === nameOf(focused));
  element.tabIndex = -1;
  (twin instanceof HTMLElement ? twin : element).focus({ preventScroll: true });
}

/**
 * Links to one of the console's own screens.
 * @param {string} route
 * @param {Content[]} content
 */
export const link = (route, ...content) => h("a", { href: `#/${route}` }, content);

/**
 * Links to a file that the API named. Anything but an http or https address stays text.
 * @param {string} url
 * @param {string} text
 * @param {string} [style]
 */
export const fileLink = (url, text, style) => h("a", { class: style, href: /^https?:\/\//i.test(url) && url }, text);

/** @param {string} text */
export const code = (text) => h("code", {}, text);

/** @param {Content[]} content */
export const muted = (...content) => h("span", "muted", content);
