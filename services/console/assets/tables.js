// Tables, whole or in slices of rows that are at hand.
import { fill, h, muted } from "./dom.js";
import { count } from "./format.js";

export const pageRows = 25;

/**
 * @template T
 * @param {Column<T>[]} columns
 * @param {T} row
 */
export const tableRow = (columns, row) => h("tr", {}, columns.map(({ title, cell, style = "" }) => {
  const content = cell(row);
  return h("td", { class: content ? style : `${style} unset`, "data-title": title }, content || muted("—"));
}));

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
export function pager(position, previous, next) {
  /** @type {(text: string, go: (() => unknown) | false) => HTMLElement} */
  const step = (text, go) => {
    const element = h("button", { class: "button small", "aria-disabled": !go && "true" }, text);
    if (go) element.addEventListener("click", go);
    return element;
  };
  return h("nav", { class: "pager", "aria-label": "Pages" }, muted(position), step("Previous", previous), step("Next", next));
}

/**
 * Scrolls back to the start of a table's card, if that is above the window.
 * @param {HTMLElement} element
 */
export function showTop(element) {
  const card = element.closest(".card") ?? element;
  if (card.getBoundingClientRect().top < 0) card.scrollIntoView();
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
  /** @type {(rows: T[], from: number) => () => void} */
  const turnTo = (rows, from) => () => {
    show(rows, from);
    showTop(element);
  };
  /**
   * @param {T[]} rows
   * @param {number} [from]
   */
  function show(rows, from = start) {
    start = from < rows.length ? from : 0;
    const end = Math.min(rows.length, start + pageRows);
    fill(element, rows.length === 0 ? empty : table(columns, rows.slice(start, end)), rows.length > pageRows && pager(
      `${count(start + 1)}–${count(end)} of ${count(rows.length)}`,
      start > 0 && turnTo(rows, start - pageRows), end < rows.length && turnTo(rows, end)));
  }
  return { element, show };
}

/**
 * A table of rows that do not change, in slices if they are many.
 * @template T
 * @param {Column<T>[]} columns
 * @param {T[]} rows
 */
export function longTable(columns, rows) {
  const { element, show } = slicedTable(columns, "");
  show(rows);
  return element;
}
