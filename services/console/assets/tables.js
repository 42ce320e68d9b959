// Tables: whole, in slices of rows that are at hand, or in the API's pages.
import { encodeQuery, get } from "./api.js";
import { button, valuesOf } from "./controls.js";
import { fill, h, muted } from "./dom.js";
import { count, plural } from "./format.js";
import { region, state } from "./layout.js";

const pageRows = 25;

/**
 * @template T
 * @param {Column<T>[]} columns
 * @param {T} row
 */
export const tableRow = (columns, row) => h("tr", {}, columns.map(({ cell, style }) => h("td", style, cell(row) || muted("—"))));

/**
 * @template T
 * @param {Column<T>[]} columns
 * @param {T[]} rows
 */
export const table = (columns, rows) => h("div", "scroll", h("table", {},
  h("thead", {}, h("tr", {}, columns.map(({ title, style }) => h("th", { scope: "col", class: style }, title)))),
  h("tbody", {}, rows.map((row) => tableRow(columns, row)))));

/**
 * @param {string} position
 * @param {(() => unknown) | false} previous
 * @param {(() => unknown) | false} next
 */
function pager(position, previous, next) {
  /** @type {(text: string, go: (() => unknown) | false) => HTMLElement} */
  const step = (text, go) => {
    const element = h("button", { class: "button small", "aria-disabled": !go && "true" }, text);
    if (go) element.addEventListener("click", go);
    return element;
  };
  return h("nav", { class: "pager", "aria-label": "Pages" }, muted(position), step("Previous", previous), step("Next", next));
}

/**
 * A table that draws one slice of its rows, and keeps its place when they change.
 * @template T
 * @param {Column<T>[]} columns
 * @param {Content} empty
 */
export function slicedTable(columns, empty) {
  const element = h("div");
  let start = 0;
  /**
   * @param {T[]} rows
   * @param {number} [from]
   */
  function show(rows, from = start) {
    start = from < rows.length ? from : 0;
    const end = Math.min(rows.length, start + pageRows);
    fill(element, rows.length === 0 ? empty : table(columns, rows.slice(start, end)), rows.length > pageRows && pager(
      `${count(start + 1)}–${count(end)} of ${count(rows.length)}`,
      start > 0 && (() => show(rows, start - pageRows)), end < rows.length && (() => show(rows, end))));
  }
  return { element, show };
}

/**
 * One of the API's collections. Its filters and cursor are kept in the address, so that Back and a reload return to them.
 * @template T
 * @param {Visit} visit
 * @param {object} options
 * @param {string} options.path
 * @param {Column<T>[]} options.columns
 * @param {Content} options.empty What to show when there is nothing at all.
 * @param {Content} [options.filters] Fields named as the collection's parameters.
 * @param {(rows: T[]) => void} [options.seen]
 */
export function collection(visit, { path, columns, empty, filters, seen }) {
  const form = h("form", { class: "form", role: "search" }, filters, h("button", "button", "Filter"));
  const unfiltered = encodeQuery(valuesOf(form));
  for (const field of form.elements) {
    if (!(field instanceof HTMLInputElement || field instanceof HTMLSelectElement) || !visit.query.has(field.name)) continue;
    if (field instanceof HTMLInputElement && field.type === "checkbox") field.checked = visit.query.get(field.name) === field.value;
    else field.value = visit.query.get(field.name) ?? "";
  }
  let applied = valuesOf(form);
  let cursor = visit.query.get("cursor");

  /** @param {string | null} to */
  async function go(to) {
    if (!to) applied = valuesOf(form);
    cursor = to;
    history.replaceState(null, "", location.hash.split("?")[0] + encodeQuery({ ...applied, cursor }));
    await reload();
  }
  const startOver = () => button(cursor ? "Go to the first page" : "Clear the filters", () => {
    if (!cursor) form.reset();
    return go(null);
  });
  /** @returns {Promise<Page<T>>} */
  const load = () => get(path, visit.signal, { ...applied, cursor, limit: String(pageRows) });
  const { element, reload } = region(visit.signal, load, ({ items, page: { prevCursor, nextCursor } }) => {
    seen?.(items);
    if (items.length === 0) {
      return cursor || encodeQuery(applied) !== unfiltered
        ? state("Nothing matches", "No row is left with these filters.", startOver())
        : empty;
    }
    return [table(columns, items), (prevCursor || nextCursor) &&
      pager(`${plural(items.length, "row")} on this page`, !!prevCursor && (() => go(prevCursor)), !!nextCursor && (() => go(nextCursor)))];
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void go(null);
  });
  form.addEventListener("change", ({ target }) => {
    if (target instanceof Element && target.matches("select, [type=checkbox]")) form.requestSubmit();
  });
  // On a phone, unused filters would push the rows off the screen.
  const open = !matchMedia("(max-width: 720px)").matches || encodeQuery(applied) !== unfiltered;
  return { element: h("div", {}, filters && h("details", { class: "filters", open }, h("summary", {}, "Filters"), form), element), reload };
}
