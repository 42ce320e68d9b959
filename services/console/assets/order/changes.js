// Compares two versions of an order, field by field.
import { day, fieldLabel, words } from "../format.js";

/**
 * @param {string} name
 * @param {string | number | boolean} value
 */
function valueText(name, value) {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  const text = String(value);
  if (/^at$|At$/.test(name)) return `${day(text)} ${text.slice(11, 19)} UTC`;
  return name === "status" || name === "type" ? words(text) : text;
}

/** @param {string} label An abbreviation keeps its capitals. */
const withinSentence = (label) => label.replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase());

/**
 * Every value in an order or a part of one, by a label such as "Item 2, unit price".
 * @param {object} record
 * @param {string} [owner] The label of the record itself.
 * @param {Map<string, string>} [fields] Where to add them.
 */
export function fieldsOf(record, owner = "", fields = new Map()) {
  for (const [name, value] of Object.entries(record)) {
    const label = owner ? `${owner}, ${withinSentence(fieldLabel(name))}` : fieldLabel(name);
    if (name === "metadata") {
      for (const [key, text] of Object.entries(value)) fields.set(`${label} “${key}”`, text || "(empty)");
    } else if (Array.isArray(value)) {
      value.forEach((element, i) => fieldsOf(element, `${label.replace(/s$/, "")} ${i + 1}`, fields));
    } else if (typeof value === "object") {
      fieldsOf(value, label, fields);
    } else {
      fields.set(label, valueText(name, value));
    }
  }
  return fields;
}

/**
 * Leaves out what differs between any two versions.
 * @param {Order} order
 */
const contentOf = ({ version, updatedAt, ...content }) => content;

/**
 * @param {Order} earlier
 * @param {Order} later
 */
export function changesBetween(earlier, later) {
  const [before, after] = [fieldsOf(contentOf(earlier)), fieldsOf(contentOf(later))];
  return [...new Set([...after.keys(), ...before.keys()])]
    .map((label) => ({ label, before: before.get(label), after: after.get(label) }))
    .filter((change) => change.before !== change.after);
}

/**
 * The labels of the order's own fields that differ, such as "Items".
 * @param {Order} earlier
 * @param {Order} later
 */
export function changedFields(earlier, later) {
  const [before, after] = [earlier, later].map((order) => new Map(Object.entries(contentOf(order))));
  return [...new Set([...after.keys(), ...before.keys()])]
    .filter((name) => JSON.stringify(before.get(name)) !== JSON.stringify(after.get(name))).map(fieldLabel);
}
