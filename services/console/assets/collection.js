// One of the API's lists, with filters and pages. Both are kept in the address, so that Back and a reload return to them.
import { encodeQuery, get, hasCode } from "./api.js";
import { plainButton, valuesOf } from "./controls.js";
import { fill, h } from "./dom.js";
import { plural } from "./format.js";
import { region, state } from "./layout.js";
import { pageRows, pager, showTop, table } from "./tables.js";

/**
 * Shows a value from the address in its field. A value that the field does not offer is added, so that no filter is dropped.
 * @param {HTMLInputElement | HTMLSelectElement} field
 * @param {string} value
 */
function showValue(field, value) {
  if (field instanceof HTMLSelectElement) {
    const offered = [...field.options].find((option) => option.value.toLowerCase() === value.toLowerCase());
    if (!offered) field.add(new Option(value, value));
    field.value = offered?.value ?? value;
  } else if (field.type === "checkbox") {
    field.checked = ["true", "1"].includes(value.toLowerCase());
  } else {
    field.value = value;
    if (field.value === value) return;
    field.type = "text";
    field.value = value;
  }
}

/**
 * @template T
 * @param {Visit} visit
 * @param {object} options
 * @param {string | ((query: Query) => Promise<Page<T>>)} options.source The list's path, or a function that reads a page.
 * @param {Column<T>[]} options.columns
 * @param {Content} options.empty What to show when there is nothing at all.
 * @param {Content} [options.search] A field that is always in sight.
 * @param {Content} [options.filters] Fields named as the list's parameters.
 * @param {Record<string, string>} [options.linked] The labels of parameters that only links set.
 * @param {() => Promise<unknown>} [options.probe] As for `region`.
 */
export function collection(visit, { source, columns, empty, search, filters, linked = {}, probe }) {
  const [route] = visit.route.split("?");
  const fromLink = Object.entries(linked).filter(([name]) => visit.query.get(name)).map(([name, label]) =>
    h("label", "field", label, h("input", { name, readonly: true })));
  const more = h("details", "filters", h("summary", {}, "Filters"), h("div", "form", filters, fromLink));
  const clear = h("span", "actions");
  const form = h("form", { class: "finder", role: "search" },
    search && h("div", "form", search, h("button", "button primary", "Search")), more);
  more.lastElementChild?.append(clear);
  const unfiltered = encodeQuery(valuesOf(form));
  for (const field of form.querySelectorAll("input, select")) {
    const value = visit.query.get(field.getAttribute("name") ?? "");
    if (value && (field instanceof HTMLInputElement || field instanceof HTMLSelectElement)) showValue(field, value);
  }
  let applied = valuesOf(form);
  let cursor = visit.query.get("cursor");
  const filtered = () => encodeQuery(applied) !== unfiltered;
  // On a phone, unused filters would push the rows off the screen.
  more.open = !matchMedia("(max-width: 720px)").matches || encodeQuery({ ...applied, q: "" }) !== unfiltered;

  /** @param {string | null} to */
  async function go(to) {
    if (!to) applied = valuesOf(form);
    cursor = to;
    visit.moveTo(route + encodeQuery({ ...applied, cursor }));
    await reload();
    showTop(element);
  }
  function load() {
    fill(clear, filtered() && plainButton("Clear the filters", () => visit.open(route)));
    const query = { ...applied, cursor, limit: String(pageRows) };
    /** @type {Promise<Page<T>>} */
    const page = typeof source === "string" ? get(source, visit.signal, query) : source(query);
    return page.catch((error) => {
      if (!cursor || !hasCode(error, "CURSOR_EXPIRED", "INVALID_CURSOR")) throw error;
      return { items: [], page: { prevCursor: null, nextCursor: null } };
    });
  }
  /** @param {Page<T>} page */
  function draw({ items, page: { prevCursor, nextCursor }, remarks = [] }) {
    const notes = remarks.map(({ text, route }) => h("p", "remark", route ? h("a", { href: `#/${route}` }, text) : text));
    if (items.length > 0) {
      return [notes, table(columns, items), (prevCursor || nextCursor) &&
        pager(`${plural(items.length, "row")} on this page`,
          !!prevCursor && (() => go(prevCursor)), !!nextCursor && (() => go(nextCursor)))];
    }
    if (cursor) return state("This page is no longer there", plainButton("Go to the first page", () => go(null)));
    return filtered() ? [notes, state("Nothing matches", "Check the spelling, or use fewer filters.")] : empty;
  }
  const { element, reload, loaded } = region(visit.signal, load, draw, probe);
  void loaded.then(visit.restoreScroll);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void go(null);
  });
  form.addEventListener("change", ({ target }) => {
    if (target instanceof Element && target.matches("select, [type=checkbox]")) form.requestSubmit();
  });
  return { element: h("div", {}, filters && form, element), reload };
}
