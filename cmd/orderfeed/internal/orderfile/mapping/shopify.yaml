# Shopify's order CSV. Its columns differ from year to year, so a file need not have them all.
# The fields under "shopify" are not stored. shopify.go makes charges, payments, shipments and refunds from them.
formatVersion: 1
map:
  externalId: Name
  email: Email
  currency: Currency
  note: Notes
  createdAt: Created at
  paidAt: Paid at
  shippedAt: Fulfilled at
  cancelledAt: Cancelled at

  total: Total
  shipping: Shipping
  tax: Taxes
  discount: Discount Amount
  fee: Duties
  shopify.subtotal: Subtotal
  shopify.refunded: Refunded Amount
  shopify.outstanding: Outstanding Balance
  shopify.paymentMethod: Payment Method
  shopify.paymentReference: Payment Reference
  shopify.lineStatus: Lineitem fulfillment status

  items.sku: Lineitem sku
  items.name: Lineitem name
  items.quantity: Lineitem quantity
  items.unitPrice: Lineitem price
  items.discount: Lineitem discount

  metadata.shopifyId: Id
  metadata.financialStatus: Financial Status
  metadata.fulfillmentStatus: Fulfillment Status
  metadata.discountCode: Discount Code
  metadata.shippingMethod: Shipping Method
  metadata.tags: Tags
  metadata.noteAttributes: Note Attributes
  metadata.phone: Phone
  metadata.source: Source

  billingAddress.name: Billing Name
  billingAddress.company: Billing Company
  billingAddress.line1: Billing Address1
  billingAddress.line2: Billing Address2
  billingAddress.city: Billing City
  billingAddress.region: Billing Province
  billingAddress.postalCode: Billing Zip
  billingAddress.country: Billing Country
  billingAddress.phone: Billing Phone

  shippingAddress.name: Shipping Name
  shippingAddress.company: Shipping Company
  shippingAddress.line1: Shipping Address1
  shippingAddress.line2: Shipping Address2
  shippingAddress.city: Shipping City
  shippingAddress.region: Shipping Province
  shippingAddress.postalCode: Shipping Zip
  shippingAddress.country: Shipping Country
  shippingAddress.phone: Shipping Phone
