// Code generated from pkg/contract/order.go by go generate. DO NOT EDIT.

interface Order {
  /** Starts with `ord_`. */
  id: string;
  /** Starts at 1 and rises by one with each change. */
  version: number;
  /** Your own id for the order. Unique among the tenant's live orders. */
  externalId?: string;
  /** Your own id for the customer. */
  customerId?: string;
  /** `PENDING` unless a create gives another. After that, only transitions change it. */
  status?: string;
  /** An ISO 4217 code, current or withdrawn. */
  currency?: string;
  /** The order's lines. */
  items?: Item[];
  /** The exact sum of each item's quantity times its price. */
  total?: string;
  /** Where the order is shipped. */
  shippingAddress?: Address;
  /** The day of delivery, at most one day before the UTC day of `createdAt`. */
  deliveryDate?: string;
  /** Free text. */
  note?: string;
  /** Your own text by key. */
  metadata?: Record<string, string>;
  /** When the order was approved. */
  approvedAt?: string;
  /** When the order was paid. */
  paidAt?: string;
  /** When the order was shipped. */
  shippedAt?: string;
  /** When the order was delivered. */
  deliveredAt?: string;
  /** When the order was cancelled. */
  cancelledAt?: string;
  /** When the order was placed. The time of the create, unless that gives another. */
  createdAt: string;
  /** When this version was made. */
  updatedAt: string;
  /** True in a tombstone. */
  deleted?: boolean;
}

interface Item {
  /** Your own id for the product. May repeat within an order. */
  sku: string;
  /** The product's name. */
  name?: string;
  /** Not zero. Negative for a return. */
  quantity: number;
  /** The price of one. Negative for an adjustment. */
  unitPrice: string;
}

interface Address {
  /** The recipient. */
  name?: string;
  /** The street and number. */
  line1?: string;
  /** The flat, floor or building. */
  line2?: string;
  /** The city or town. */
  city?: string;
  /** The state, province or county. */
  region?: string;
  /** The postal code. */
  postalCode?: string;
  /** Kept as given. An ISO 3166-1 two-letter code is usual. */
  country?: string;
}
