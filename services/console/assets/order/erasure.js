// Asks before personal data is erased, and starts the erasure.
import { invalid, write } from "../api.js";
import { ask } from "../dialogs.js";
import { plural } from "../format.js";
import { sayOn } from "../messages.js";

/**
 * Counts the orders first, so that the question can say how many it covers.
 * @param {{orderIds?: string[], customerId?: string, email?: string}} whose
 * @param {string} name How the question names them.
 * @param {Visit} visit
 */
export async function askToErase(whose, name, visit) {
  /** @type {{orderCount: number}} */
  const { orderCount } = await write("POST", "erasure-previews", { body: whose });
  if (orderCount === 0) throw invalid(`No order belongs to ${name}, so there is nothing to erase.`);
  if (visit.signal.aborted) return;
  const covered = whose.orderIds ? "the order and all its earlier versions"
    : `${plural(orderCount, "order")}, counting deleted ones, with all earlier versions`;
  ask({
    title: `Erase the personal data of ${name}?`, verb: `Erase from ${plural(orderCount, "order")}`, danger: true,
    effect: `This covers ${covered}. ` +
      "It removes the customer id, email, names, addresses, note, metadata, tracking numbers and refund reasons. " +
      "Amounts, items, order numbers, countries and times stay. " +
      "Exports that hold the data expire early. It cannot be undone.",
  }, async () => {
    await write("POST", "erasures", { body: whose });
    sayOn("erasures")("The erasure has started.");
    visit.open("erasures");
  });
}
