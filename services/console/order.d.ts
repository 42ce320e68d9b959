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
  /** The customer's email address. */
  email?: string;
  /** A create without it gets the one that its times and lists imply. After that, only transitions change it. */
  status?: string;
  /** An ISO 4217 code, current or withdrawn. */
  currency?: string;
  /** The order's lines. */
  items?: Item[];
  /** The order's own amounts: shipping, fees, taxes and discounts. */
  charges?: Charge[];
  /** True if the prices already hold the tax. Then `taxTotal` is not added to `total`. */
  taxIncluded?: boolean;
  /** The sum of the items' `discount` and the `DISCOUNT` charges. JSON leaves it out if it is zero. */
  discountTotal?: string;
  /** The sum of the `SHIPPING` charges. JSON leaves it out if it is zero. */
  shippingTotal?: string;
  /** The sum of the `FEE` charges. JSON leaves it out if it is zero. */
  feeTotal?: string;
  /** The sum of the `TAX` charges and of each item's and charge's `tax`. JSON leaves it out if it is zero. */
  taxTotal?: string;
  /** Each item's quantity times its price, less discounts, plus shipping, fees and tax. Refunds do not change it. */
  total?: string;
  /** The sum of the refunds. JSON leaves it out if it is zero. */
  refundedTotal?: string;
  /** Where the order is shipped. */
  shippingAddress?: Address;
  /** Where the invoice goes. */
  billingAddress?: Address;
  /** The day of delivery, at most one day before the UTC day of `createdAt`. */
  deliveryDate?: string;
  /** Free text. */
  note?: string;
  /** Your own text by key. */
  metadata?: Record<string, string>;
  /** The money received. The list only grows. */
  payments?: OrderPayment[];
  /** The parcels sent. The list only grows. */
  shipments?: OrderShipment[];
  /** The money given back. The list only grows. */
  refunds?: OrderRefund[];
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
  /** When an erasure removed the order's personal data. */
  erasedAt?: string;
  /** When the order was placed. The time of the create, unless that gives another. */
  createdAt: string;
  /** When this version was made. */
  updatedAt: string;
  /** True in a tombstone. */
  deleted?: boolean;
}

interface Item {
  /** Your own id for the product. May repeat within an order. An item needs a `sku` or a `name`. */
  sku?: string;
  /** The product's name. */
  name?: string;
  /** Not zero. Negative for a return. */
  quantity: number;
  /** The price of one. Negative for an adjustment. */
  unitPrice: string;
  /** What comes off the whole line. */
  discount?: string;
  /** The tax on the whole line. */
  tax?: string;
  /** The rate of tax, such as `0.19`. It is recorded, and never calculated with. */
  taxRate?: string;
  /** Your own text by key. */
  metadata?: Record<string, string>;
}

interface Charge {
  /** What the charge is for. */
  type: string;
  /** What the customer sees, such as `Express`. */
  name?: string;
  /** What is added. For a `DISCOUNT`, what comes off. */
  amount: string;
  /** The tax on the charge. It is added to `taxTotal`, so the tax that a `DISCOUNT` saves is negative. */
  tax?: string;
}

interface Address {
  /** The recipient. */
  name?: string;
  /** The recipient's company. */
  company?: string;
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
  /** The recipient's phone number, kept as given. */
  phone?: string;
}

interface OrderPayment {
  /** More than zero, and at most what is still owed. */
  amount: string;
  /** When it was paid. Now, unless given. */
  at?: string;
  /** How it was paid, such as `card`. */
  method?: string;
  /** Your payment provider's id for it. Lists can filter by it. */
  reference?: string;
}

interface OrderShipment {
  /** When it was sent. Now, unless given. */
  at?: string;
  /** Who carries it, such as `DHL`. */
  carrier?: string;
  /** The carrier's id for it. Lists can filter by it. */
  trackingNumber?: string;
  /** What it holds. All that is left to ship, unless given. */
  items?: LineQuantity[];
}

interface LineQuantity {
  /** The place of the line in the order's `items`, counted from 1. */
  line: number;
  /** How many of that line. More than zero. */
  quantity: number;
}

interface OrderRefund {
  /** More than zero, and at most what was paid and not yet refunded. */
  amount: string;
  /** When it was given back. Now, unless given. */
  at?: string;
  /** Why it was given back. */
  reason?: string;
  /** Your payment provider's id for it. Lists can filter by it. */
  reference?: string;
  /** What it is for. These do not decide the amount. */
  items?: LineQuantity[];
}
