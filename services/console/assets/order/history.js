// How the changes of orders are named and listed.
import { muted } from "../dom.js";
import { badge, count, time, total, words } from "../format.js";
import { orderLink } from "./names.js";

/**
 * What an action is called. A payment or a shipment may be a part of the whole.
 * @type {Record<string, string>}
 */
export const actionNames = {
  create: "Created", edit: "Edited", approval: "Approved", payment: "Payment", shipment: "Shipment", delivery: "Delivered",
  cancellation: "Cancelled", refund: "Refund", erasure: "Personal data erased", delete: "Deleted",
};

/** @type {Column<Change>[]} */
export const changeColumns = [
  { title: "Order", style: "wrap name", cell: ({ data }) => orderLink(data) },
  { title: "What happened", cell: ({ type, action = "" }) => actionNames[action] ?? words(type.replace("order.", "")) },
  {
    title: "Status",
    cell: ({ type, data: { status = type === "order.deleted" ? "DELETED" : "" }, previousstatus }) =>
      status && [previousstatus && muted(`${words(previousstatus)} → `), badge(status)],
  },
  { title: "Total", style: "number main", cell: ({ data }) => total(data) },
  { title: "Time (UTC)", style: "number", cell: (change) => time(change.time) },
  { title: "Sequence", style: "number titled", cell: ({ sequence }) => muted(count(BigInt(sequence))) },
];
