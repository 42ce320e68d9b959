openapi: 3.1.0
info:
  title: Orderfeed
  version: '1'
  summary: An orders API whose data can be copied out fast and provably whole.
  description: |
    Each tenant's changes are numbered 1, 2, 3… in commit order, without gaps. A page, an export and the change feed
    all say where they stand in that order, as a *feed cursor*. Load a snapshot, apply the feed from its cursor, and
    you hold exactly the server's orders; a digest proves it.

    - Times are RFC 3339 in UTC with three decimals. Input times may have any offset.
    - Ignore fields, event types and enum values that you do not know.
    - The schemas give the usual spelling of input. The server also reads enum values in any letter case.
    - Some rules are beyond a schema, such as which currencies exist and what an order's state allows. Text may not hold U+0000.
    - An unknown field or query parameter in a request is an error that names it.
    - Every write may carry an `Idempotency-Key`, which makes it safe to retry.
    - Pages are capped by bytes too and may be short: only `hasMore` ends a walk.
    - Another tenant's resource is 404.
servers:
  - url: /
tags:
  - {name: Orders, description: 'Create, read, change and list orders.'}
  - {name: Transitions, description: The steps of an order's status.}
  - {name: Entries, description: 'Payments, shipments and refunds. Their lists only grow.'}
  - {name: Changes, description: 'Every version of every order, once, in commit order.'}
  - {name: Exports, description: 'Exact snapshots as JSON Lines, CSV, Parquet or XLSX files.'}
  - {name: Webhooks, description: Signed notice of order changes and finished exports.}
  - {name: Erasures, description: Removal of a person's data from every copy.}
  - {name: Service, description: 'The caller''s identity, health checks and this description.'}
paths:
  /v1/orders:
    get:
      operationId: listOrders
      tags: [Orders]
      summary: List orders
      description: >-
        A walk by `createdAt` returns each order that matches throughout it exactly once, and its cursors do not expire.
        Polling with `updatedSince` set to the last `updatedAt` seen misses nothing. Ranges include their start and
        exclude their end.
      security: [{apiKey: ['orders:read']}]
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Count'
        - $ref: '#/components/parameters/Status'
        - $ref: '#/components/parameters/Ids'
        - $ref: '#/components/parameters/CustomerFilter'
        - $ref: '#/components/parameters/ExternalId'
        - $ref: '#/components/parameters/Email'
        - $ref: '#/components/parameters/Reference'
        - $ref: '#/components/parameters/FromDate'
        - $ref: '#/components/parameters/ToDate'
        - $ref: '#/components/parameters/UpdatedSince'
        - $ref: '#/components/parameters/UpdatedBefore'
        - $ref: '#/components/parameters/IncludeDeleted'
        - $ref: '#/components/parameters/Fields'
        - $ref: '#/components/parameters/Sort'
        - $ref: '#/components/parameters/Consistency'
        - $ref: '#/components/parameters/PageNumber'
      responses:
        '200':
          description: A page of orders.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/OrderPage'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '410': {$ref: '#/components/responses/Gone'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: createOrder
      tags: [Orders]
      summary: Create an order
      description: >-
        `status`, `createdAt`, the transition times, `payments`, `shipments` and `refunds` may be given, for history brought
        from elsewhere. A status that contradicts them is 422, and so is a total that differs from the computed one.
      security: [{apiKey: ['orders:write']}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/OrderInput'}
      responses:
        '201': {$ref: '#/components/responses/CreatedOrder'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '409': {$ref: '#/components/responses/Conflict'}
        '422': {$ref: '#/components/responses/ValidationFailed'}
        default: {$ref: '#/components/responses/Error'}
  /v1/orders/{id}:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    get:
      operationId: getOrder
      tags: [Orders]
      summary: Get an order
      description: >-
        A deleted order is 404.
      security: [{apiKey: ['orders:read']}]
      parameters:
        - $ref: '#/components/parameters/Fields'
        - $ref: '#/components/parameters/IfNoneMatch'
      responses:
        '200':
          description: The order, or with `fields` a part of it.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema:
                anyOf: [{$ref: '#/components/schemas/Order'}, {$ref: '#/components/schemas/PartialOrder'}]
              example: {id: ord_01k8z3v7c9f2m4q6s8t0w2x4y6, version: 2, status: PAID, total: '15.30'}
        '304': {description: The version in `If-None-Match` is still the current one.}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: replaceOrder
      tags: [Orders]
      summary: Replace an order
      description: >-
        What was read can be sent back. Items, charges, `taxIncluded` and currency change only while the order is `PENDING`
        or `APPROVED` and has no payment or shipment. `payments`, `shipments` and `refunds` are kept when left out. A change
        to them, to `status`, to `createdAt` or to a transition time is 422. A stale `version` is 412. A write that changes
        nothing makes no version and no event.
      security: [{apiKey: ['orders:write']}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/OrderReplacement'}
      responses:
        '200': {$ref: '#/components/responses/ChangedOrder'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '412': {$ref: '#/components/responses/VersionMismatch'}
        '422': {$ref: '#/components/responses/ValidationFailed'}
        default: {$ref: '#/components/responses/Error'}
    patch:
      operationId: patchOrder
      tags: [Orders]
      summary: Change some fields of an order
      description: >-
        A JSON Merge Patch, under the rules of a replacement. Null unsets a field, objects merge, and a list is replaced whole.
      security: [{apiKey: ['orders:write']}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content:
          application/merge-patch+json:
            schema: {$ref: '#/components/schemas/OrderPatch'}
          application/json:
            schema: {$ref: '#/components/schemas/OrderPatch'}
      responses:
        '200': {$ref: '#/components/responses/ChangedOrder'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '412': {$ref: '#/components/responses/VersionMismatch'}
        '422': {$ref: '#/components/responses/ValidationFailed'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: deleteOrder
      tags: [Orders]
      summary: Delete an order
      description: >-
        Its tombstone appears in the feed and in lists with `includeDeleted`.
      security: [{apiKey: ['orders:write']}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
      responses:
        '204': {description: Deleted.}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '412': {$ref: '#/components/responses/VersionMismatch'}
        default: {$ref: '#/components/responses/Error'}
  /v1/orders/{id}/approval:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    post:
      operationId: approveOrder
      tags: [Transitions]
      summary: Approve an order
      description: >-
        From `PENDING` to `APPROVED`. Sets `approvedAt`. A repeat is 409.
      security: [{apiKey: ['orders:write']}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/TransitionInput'}
      responses:
        '200': {$ref: '#/components/responses/ChangedOrder'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '412': {$ref: '#/components/responses/VersionMismatch'}
        '422': {$ref: '#/components/responses/ValidationFailed'}
        default: {$ref: '#/components/responses/Error'}
  /v1/orders/{id}/payment:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    post:
      operationId: payOrder
      tags: [Transitions]
      summary: Pay an order
      description: >-
        From `PENDING` or `APPROVED` to `PAID`. Sets `paidAt`, and adds a payment of what is still owed. After shipment the
        status stays. A repeat is 409.
      security: [{apiKey: ['orders:write']}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/TransitionInput'}
      responses:
        '200': {$ref: '#/components/responses/ChangedOrder'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '412': {$ref: '#/components/responses/VersionMismatch'}
        '422': {$ref: '#/components/responses/ValidationFailed'}
        default: {$ref: '#/components/responses/Error'}
  /v1/orders/{id}/shipment:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    post:
      operationId: shipOrder
      tags: [Transitions]
      summary: Ship an order
      description: >-
        From `APPROVED` or `PAID` to `SHIPPED`. Sets `shippedAt`, and adds a shipment of all that is left. A repeat is 409.
      security: [{apiKey: ['orders:write']}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/TransitionInput'}
      responses:
        '200': {$ref: '#/components/responses/ChangedOrder'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '412': {$ref: '#/components/responses/VersionMismatch'}
        '422': {$ref: '#/components/responses/ValidationFailed'}
        default: {$ref: '#/components/responses/Error'}
  /v1/orders/{id}/delivery:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    post:
      operationId: deliverOrder
      tags: [Transitions]
      summary: Deliver an order
      description: >-
        From `SHIPPED` to `DELIVERED`. Sets `deliveredAt`. A repeat is 409.
      security: [{apiKey: ['orders:write']}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/TransitionInput'}
      responses:
        '200': {$ref: '#/components/responses/ChangedOrder'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '412': {$ref: '#/components/responses/VersionMismatch'}
        '422': {$ref: '#/components/responses/ValidationFailed'}
        default: {$ref: '#/components/responses/Error'}
  /v1/orders/{id}/cancellation:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    post:
      operationId: cancelOrder
      tags: [Transitions]
      summary: Cancel an order
      description: >-
        From any status before `SHIPPED` to `CANCELLED`. Sets `cancelledAt`. A repeat is 409.
      security: [{apiKey: ['orders:write']}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/TransitionInput'}
      responses:
        '200': {$ref: '#/components/responses/ChangedOrder'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '412': {$ref: '#/components/responses/VersionMismatch'}
        '422': {$ref: '#/components/responses/ValidationFailed'}
        default: {$ref: '#/components/responses/Error'}
  /v1/orders/{id}/payments:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    post:
      operationId: addPayment
      tags: [Entries]
      summary: Add a payment
      description: >-
        When the payments reach `total`, the order takes the `payment` transition. More than is owed is 422.
      security: [{apiKey: ['orders:write']}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/OrderPaymentInput'}
            example: {amount: '15.30', method: card, reference: ch_1}
      responses:
        '200': {$ref: '#/components/responses/ChangedOrder'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '412': {$ref: '#/components/responses/VersionMismatch'}
        '422': {$ref: '#/components/responses/ValidationFailed'}
        default: {$ref: '#/components/responses/Error'}
  /v1/orders/{id}/shipments:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    post:
      operationId: addShipment
      tags: [Entries]
      summary: Add a shipment
      description: >-
        Without `items`, it holds all that is left. When every line with a positive quantity is shipped, the order takes the
        `shipment` transition. More than a line has is 422.
      security: [{apiKey: ['orders:write']}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/OrderShipmentInput'}
            example: {carrier: DHL, trackingNumber: '0034', items: [{line: 1, quantity: 2}]}
      responses:
        '200': {$ref: '#/components/responses/ChangedOrder'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '412': {$ref: '#/components/responses/VersionMismatch'}
        '422': {$ref: '#/components/responses/ValidationFailed'}
        default: {$ref: '#/components/responses/Error'}
  /v1/orders/{id}/refunds:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    post:
      operationId: addRefund
      tags: [Entries]
      summary: Add a refund
      description: >-
        In any status. It raises `refundedTotal` and leaves `total` as it is. More than was paid and not yet refunded is 422.
      security: [{apiKey: ['orders:write']}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/OrderRefundInput'}
            example: {amount: '2.55', reason: Broken, reference: re_1, items: [{line: 1, quantity: 1}]}
      responses:
        '200': {$ref: '#/components/responses/ChangedOrder'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '412': {$ref: '#/components/responses/VersionMismatch'}
        '422': {$ref: '#/components/responses/ValidationFailed'}
        default: {$ref: '#/components/responses/Error'}
  /v1/orders/{id}/items:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    get:
      operationId: listOrderItems
      tags: [Orders]
      summary: List an order's items
      security: [{apiKey: ['orders:read']}]
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Count'
      responses:
        '200':
          description: A page of items.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ItemPage'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Error'}
  /v1/orders/{id}/versions:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    get:
      operationId: listOrderVersions
      tags: [Orders]
      summary: List an order's versions
      description: >-
        Versions reach as far back as the feed's retention.
      security: [{apiKey: ['orders:read']}]
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Count'
        - name: include
          in: query
          description: >-
            Any of `action`, `actor` and `actorName`, comma-separated. Adds them to each version. Without it, each version
            is the order's exact bytes. A cursor remembers it.
          schema: {type: string, pattern: '^((action|actor|actorName)(,|$))+$', examples: ['action,actor']}
      responses:
        '200':
          description: A page of versions.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/VersionPage'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Error'}
  /v1/customers/{id}/orders:
    parameters:
      - $ref: '#/components/parameters/CustomerId'
    get:
      operationId: listCustomerOrders
      tags: [Orders]
      summary: List a customer's orders
      description: >-
        The list of orders, with `customerId` taken from the path.
      security: [{apiKey: ['orders:read']}]
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Count'
        - $ref: '#/components/parameters/Status'
        - $ref: '#/components/parameters/Ids'
        - $ref: '#/components/parameters/CustomerFilter'
        - $ref: '#/components/parameters/ExternalId'
        - $ref: '#/components/parameters/Email'
        - $ref: '#/components/parameters/Reference'
        - $ref: '#/components/parameters/FromDate'
        - $ref: '#/components/parameters/ToDate'
        - $ref: '#/components/parameters/UpdatedSince'
        - $ref: '#/components/parameters/UpdatedBefore'
        - $ref: '#/components/parameters/IncludeDeleted'
        - $ref: '#/components/parameters/Fields'
        - $ref: '#/components/parameters/Sort'
        - $ref: '#/components/parameters/Consistency'
        - $ref: '#/components/parameters/PageNumber'
      responses:
        '200':
          description: A page of orders.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/OrderPage'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '410': {$ref: '#/components/responses/Gone'}
        default: {$ref: '#/components/responses/Error'}
  /v1/order-batches:
    post:
      operationId: createOrderBatch
      tags: [Orders]
      summary: Create or replace many orders
      description: >-
        Up to 1,000 orders or 16 MiB. A bad order does not stop the others; a passing fault fails the whole request.
      security: [{apiKey: ['orders:write']}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/BatchRequest'}
      responses:
        '200':
          description: A result for each order, in input order.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/BatchResponse'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/ValidationFailed'}
        default: {$ref: '#/components/responses/Error'}
  /v1/order-digest:
    get:
      operationId: getOrderDigest
      tags: [Changes]
      summary: Get the count and digest of all orders
      description: >-
        Covers every acknowledged write, and takes constant time.
      security: [{apiKey: ['orders:read']}]
      responses:
        '200':
          description: The state at the head of the feed.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/HeadState'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        default: {$ref: '#/components/responses/Error'}
  /v1/changes:
    get:
      operationId: listChanges
      tags: [Changes]
      summary: Read or stream the change feed
      description: >-
        One event for each version of each order, in commit order, after `cursor`. No cursor means the very beginning.
        `nextCursor` is always set, and `hasMore` is false only when `until`, or without it every write acknowledged before
        the request, has been returned. A reader that would miss anything gets 410, never a gap.
        `Accept: text/event-stream` or `application/x-ndjson` streams the same events; a stream with `until` ends there.
      security: [{apiKey: ['orders:read']}]
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Count'
        - name: until
          in: query
          description: A feed cursor. The last event returned is the one at it.
          schema: {type: string}
        - name: start
          in: query
          description: In place of a cursor. `oldest` takes what is retained; `now` gives no events and the cursor of the head.
          schema: {type: string, enum: [oldest, now]}
        - name: wait
          in: query
          description: Seconds to wait for an event when there is none.
          schema: {type: number, minimum: 0, maximum: 60}
        - $ref: '#/components/parameters/LastEventId'
      responses:
        '200':
          description: A page of events, or a stream of them.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/EventPage'}
          # Under `content`, these would make a generated client's page a union with text.
          x-streams:
            text/event-stream:
              schema: {type: string, description: 'Unnamed messages hold an Event, with its cursor as `id`. `heartbeat` holds a Heartbeat, and `error` a StreamError.'}
            application/x-ndjson:
              schema: {type: string, description: 'The same messages, one a line, told apart by `type`.'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '410': {$ref: '#/components/responses/Gone'}
        default: {$ref: '#/components/responses/Error'}
  /v1/exports:
    get:
      operationId: listExports
      tags: [Exports]
      summary: List exports
      security: [{apiKey: ['orders:read', exports]}]
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Count'
        - name: status
          in: query
          description: Only exports with this status.
          schema: {$ref: '#/components/schemas/ExportStatus'}
      responses:
        '200':
          description: A page of exports.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ExportPage'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: createExport
      tags: [Exports]
      summary: Start an export
      description: >-
        The snapshot is the state at one sequence: the head when the request is accepted, or `asOf`. The events after
        the export's `feedCursor` are exactly the changes that it lacks.
      security: [{apiKey: ['orders:read', exports]}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ExportInput'}
      responses:
        '202': {$ref: '#/components/responses/Export'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '410': {$ref: '#/components/responses/Gone'}
        '422': {$ref: '#/components/responses/ValidationFailed'}
        '429': {$ref: '#/components/responses/RateLimited'}
        default: {$ref: '#/components/responses/Error'}
  /v1/exports/{id}:
    parameters:
      - $ref: '#/components/parameters/ExportId'
    get:
      operationId: getExport
      tags: [Exports]
      summary: Get an export
      description: >-
        Download links are fresh at each request. A ready part can be used before the job ends.
      security: [{apiKey: ['orders:read', exports]}]
      responses:
        '200': {$ref: '#/components/responses/Export'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '410': {$ref: '#/components/responses/Gone'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: deleteExport
      tags: [Exports]
      summary: Delete an export and its files
      security: [{apiKey: ['orders:read', exports]}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      responses:
        '204': {description: Deleted.}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Error'}
  /v1/exports/{id}/events:
    parameters:
      - $ref: '#/components/parameters/ExportId'
    get:
      operationId: watchExport
      tags: [Exports]
      summary: Stream an export's progress
      description: >-
        Each event is the whole export after a change, and the stream ends with the job. The export's `eventsUrl` is this
        route with a short-lived `token` in place of the key, for a browser's `EventSource`.
      security: [{apiKey: ['orders:read', exports]}, {eventsToken: []}]
      parameters:
        - $ref: '#/components/parameters/LastEventId'
      responses:
        '200':
          description: A stream of exports.
          content:
            text/event-stream:
              schema: {type: string, description: 'Unnamed messages hold an Export and have an `id`. `heartbeat` holds a Heartbeat, and `error` a StreamError.'}
            application/x-ndjson:
              schema: {type: string, description: 'The same messages, one a line, told apart by `type`.'}
        '204': {description: The job has ended and `Last-Event-ID` is its last event.}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '410': {$ref: '#/components/responses/Gone'}
        default: {$ref: '#/components/responses/Error'}
  /v1/exports/{id}/cancellation:
    parameters:
      - $ref: '#/components/parameters/ExportId'
    post:
      operationId: cancelExport
      tags: [Exports]
      summary: Cancel an export
      security: [{apiKey: ['orders:read', exports]}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      responses:
        '200': {$ref: '#/components/responses/Export'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Error'}
  /v1/callback-secret:
    get:
      operationId: getCallbackSecret
      tags: [Webhooks]
      summary: Get the callback secret
      description: >-
        It signs the deliveries to an export's `callbackUrl`.
      security: [{apiKey: [webhooks]}]
      responses:
        '200':
          description: The secret.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/CallbackSecret'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        default: {$ref: '#/components/responses/Error'}
  /v1/callback-secret/rotation:
    post:
      operationId: rotateCallbackSecret
      tags: [Webhooks]
      summary: Rotate the callback secret
      description: >-
        For 24 hours, deliveries are signed with both secrets.
      security: [{apiKey: [webhooks]}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      responses:
        '200':
          description: The new secret.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/CallbackSecret'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        default: {$ref: '#/components/responses/Error'}
  /v1/webhook-endpoints:
    get:
      operationId: listWebhookEndpoints
      tags: [Webhooks]
      summary: List endpoints
      security: [{apiKey: [webhooks]}]
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Count'
      responses:
        '200':
          description: A page of endpoints.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/WebhookEndpointPage'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: createWebhookEndpoint
      tags: [Webhooks]
      summary: Register an endpoint
      description: >-
        `url` is required. It must be https and public, unless the operator allows its address range.
        An endpoint with order events also needs the scope `orders:read`, to be created, changed or deleted.
      security: [{apiKey: [webhooks]}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/WebhookEndpointInput'}
      responses:
        '201':
          description: The endpoint, with its `secret`.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/WebhookEndpoint'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '409': {$ref: '#/components/responses/Conflict'}
        '410': {$ref: '#/components/responses/Gone'}
        '422': {$ref: '#/components/responses/ValidationFailed'}
        default: {$ref: '#/components/responses/Error'}
  /v1/webhook-endpoints/{id}:
    parameters:
      - $ref: '#/components/parameters/EndpointId'
    get:
      operationId: getWebhookEndpoint
      tags: [Webhooks]
      summary: Get an endpoint
      security: [{apiKey: [webhooks]}]
      responses:
        '200':
          description: The endpoint.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/WebhookEndpoint'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Error'}
    patch:
      operationId: patchWebhookEndpoint
      tags: [Webhooks]
      summary: Change an endpoint
      description: >-
        An endpoint that the server disabled stays so until `enabled` is set again. Set `cursor` to replay or skip order events.
      security: [{apiKey: [webhooks]}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/merge-patch+json:
            schema: {$ref: '#/components/schemas/WebhookEndpointPatch'}
          application/json:
            schema: {$ref: '#/components/schemas/WebhookEndpointPatch'}
      responses:
        '200':
          description: The endpoint.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/WebhookEndpoint'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '410': {$ref: '#/components/responses/Gone'}
        '422': {$ref: '#/components/responses/ValidationFailed'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: deleteWebhookEndpoint
      tags: [Webhooks]
      summary: Delete an endpoint
      security: [{apiKey: [webhooks]}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      responses:
        '204': {description: Deleted.}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Error'}
  /v1/webhook-endpoints/{id}/rotation:
    parameters:
      - $ref: '#/components/parameters/EndpointId'
    post:
      operationId: rotateWebhookEndpointSecret
      tags: [Webhooks]
      summary: Rotate an endpoint's secret
      description: >-
        For 24 hours, deliveries are signed with both secrets.
      security: [{apiKey: [webhooks]}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      responses:
        '200':
          description: The endpoint, with its new `secret`.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/WebhookEndpoint'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Error'}
  /v1/webhook-endpoints/{id}/pings:
    parameters:
      - $ref: '#/components/parameters/EndpointId'
    post:
      operationId: pingWebhookEndpoint
      tags: [Webhooks]
      summary: Send a test webhook
      security: [{apiKey: [webhooks]}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      responses:
        '202':
          description: The delivery of the ping.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/WebhookDelivery'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Error'}
  /v1/webhook-endpoints/{id}/retries:
    parameters:
      - $ref: '#/components/parameters/EndpointId'
    post:
      operationId: retryWebhookEndpoint
      tags: [Webhooks]
      summary: Retry order events now
      description: Ends the wait after a failed request. The endpoint must be enabled and have order events.
      security: [{apiKey: [webhooks, 'orders:read']}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      responses:
        '202':
          description: The endpoint.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/WebhookEndpoint'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Error'}
  /v1/webhook-deliveries:
    get:
      operationId: listWebhookDeliveries
      tags: [Webhooks]
      summary: List deliveries
      description: Only a key with the scope `orders:read` sees the deliveries of order events.
      security: [{apiKey: [webhooks]}]
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Count'
        - name: status
          in: query
          description: Only deliveries with this status.
          schema: {type: string, enum: [PENDING, DELIVERED, FAILED]}
        - name: endpointId
          in: query
          description: Only deliveries to this endpoint.
          schema: {type: string}
        - name: exportId
          in: query
          description: Only deliveries about this export.
          schema: {type: string}
      responses:
        '200':
          description: A page of deliveries.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/WebhookDeliveryPage'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        default: {$ref: '#/components/responses/Error'}
  /v1/webhook-deliveries/{id}:
    parameters:
      - $ref: '#/components/parameters/DeliveryId'
    get:
      operationId: getWebhookDelivery
      tags: [Webhooks]
      summary: Get a delivery with its body and attempts
      security: [{apiKey: [webhooks]}]
      responses:
        '200':
          description: The delivery.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/WebhookDelivery'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Error'}
  /v1/webhook-deliveries/{id}/redeliveries:
    parameters:
      - $ref: '#/components/parameters/DeliveryId'
    post:
      operationId: redeliverWebhook
      tags: [Webhooks]
      summary: Send a delivery again
      description: >-
        It keeps its `webhook-id`. Order events are sent in order, so a finished delivery of them is 409: set the
        endpoint's `cursor` to its `previousCursor` instead.
      security: [{apiKey: [webhooks]}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      responses:
        '202':
          description: The delivery.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/WebhookDelivery'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Error'}
  /v1/webhook-redeliveries:
    post:
      operationId: redeliverFailedWebhooks
      tags: [Webhooks]
      summary: Send all failed deliveries again
      description: Includes those that wait for a retry. One call queues at most 50,000.
      security: [{apiKey: [webhooks]}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/RedeliveriesInput'}
      responses:
        '202':
          description: How many deliveries are due again, and which were skipped.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Redeliveries'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/ValidationFailed'}
        default: {$ref: '#/components/responses/Error'}
  /v1/erasures:
    get:
      operationId: listErasures
      tags: [Erasures]
      summary: List erasures
      security: [{apiKey: [erasures]}]
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Count'
        - {name: status, in: query, description: Only erasures with this status., schema: {$ref: '#/components/schemas/ErasureStatus'}}
      responses:
        '200':
          description: A page of erasures, newest first.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ErasurePage'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: createErasure
      tags: [Erasures]
      summary: Erase a person's data
      description: >-
        Removes the personal fields of every order that has or once had the value, deleted orders too, from every copy
        that the server holds. Amounts, items, `externalId` and times stay. It cannot be cancelled or undone.
      security: [{apiKey: [erasures]}]
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ErasureInput'}
      responses:
        '202':
          description: The erasure. Poll it until it is `COMPLETED`.
          headers:
            Location: {$ref: '#/components/headers/Location'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Erasure'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/ValidationFailed'}
        '429': {$ref: '#/components/responses/RateLimited'}
        default: {$ref: '#/components/responses/Error'}
  /v1/erasures/{id}:
    parameters:
      - {name: id, in: path, required: true, description: 'The erasure''s id, `era_…`.', schema: {type: string}}
    get:
      operationId: getErasure
      tags: [Erasures]
      summary: Get an erasure
      security: [{apiKey: [erasures]}]
      responses:
        '200':
          description: The erasure.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Erasure'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Error'}
  /v1/erasure-previews:
    post:
      operationId: previewErasure
      tags: [Erasures]
      summary: Count the orders that an erasure would cover
      description: It changes nothing. It is a POST so that the value stays out of URLs and their logs.
      security: [{apiKey: [erasures]}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ErasureInput'}
      responses:
        '200':
          description: The count.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ErasurePreview'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/ValidationFailed'}
        default: {$ref: '#/components/responses/Error'}
  /v1/me:
    get:
      operationId: getMe
      tags: [Service]
      summary: Describe the API key
      description: >-
        Any valid key may ask.
      security: [{apiKey: []}]
      responses:
        '200':
          description: The server, tenant and scopes.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Me'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        default: {$ref: '#/components/responses/Error'}
  /healthz:
    get:
      operationId: getHealth
      tags: [Service]
      summary: Check that the instance is alive
      security: []
      responses:
        '200': {description: 'Alive. `failingJobs` names the background jobs whose last try failed, if any.'}
        '503': {description: A background job is stuck. Restart the instance.}
  /readyz:
    get:
      operationId: getReadiness
      tags: [Service]
      summary: Check that the service can answer
      security: []
      responses:
        '200': {description: Ready.}
        '503': {description: A store is out of reach.}
  /openapi.yaml:
    get:
      operationId: getOpenAPI
      tags: [Service]
      summary: Get this description
      security: []
      responses:
        '200':
          description: The OpenAPI document.
          content:
            application/yaml: {}
webhooks:
  exportFinished:
    post:
      operationId: receiveWebhook
      tags: [Webhooks]
      summary: An export has ended
      description: Signed as Standard Webhooks describes. Delivery is at least once, so skip a `webhook-id` already seen.
      parameters:
        - {name: webhook-id, in: header, required: true, schema: {type: string}}
        - {name: webhook-timestamp, in: header, required: true, schema: {type: string}}
        - {name: webhook-signature, in: header, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Webhook'}
      responses:
        2XX: {description: Delivered.}
        '410': {description: Disables the endpoint.}
        default: {description: Tried again later. Redirects are not followed.}
  ordersChanged:
    post:
      operationId: receiveOrderWebhook
      tags: [Webhooks]
      summary: Orders have changed
      description: Signed like every webhook. One request is under way at a time, and the next follows only a 2xx.
      parameters:
        - {name: webhook-id, in: header, required: true, schema: {type: string}}
        - {name: webhook-timestamp, in: header, required: true, schema: {type: string}}
        - {name: webhook-signature, in: header, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/OrderWebhook'}
      responses:
        2XX: {description: Delivered.}
        '410': {description: 'Disables the endpoint, which keeps its cursor.'}
        '413': {description: Fewer events are sent at once.}
        default: {description: Tried again with the same `webhook-id` and events.}
components:
  securitySchemes:
    apiKey:
      type: http
      scheme: bearer
      description: A key has one tenant, and scopes among `orders:read`, `orders:write`, `exports`, `webhooks` and `erasures`.
    eventsToken:
      type: apiKey
      in: query
      name: token
      description: The short-lived token in an export's `eventsUrl`.
  parameters:
    OrderId:
      name: id
      in: path
      required: true
      description: The order's id, `ord_…`.
      schema: {type: string}
    CustomerId:
      name: id
      in: path
      required: true
      description: Your id of the customer.
      schema: {type: string}
    ExportId:
      name: id
      in: path
      required: true
      description: The export's id, `exp_…`.
      schema: {type: string}
    EndpointId:
      name: id
      in: path
      required: true
      description: The endpoint's id.
      schema: {type: string}
    DeliveryId:
      name: id
      in: path
      required: true
      description: The delivery's id, which is its `webhook-id`.
      schema: {type: string}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: >-
        Kept for 24 hours or more. A repeat of the same method, path and body gets the first success again, with
        `Idempotent-Replayed: true`. The same key on another request is 422. Failures are not recorded.
      schema: {type: string, maxLength: 255}
    IfMatch:
      name: If-Match
      in: header
      description: The ETag that the order must still have.
      schema: {type: string}
    IfNoneMatch:
      name: If-None-Match
      in: header
      description: The ETag of the copy that you hold.
      schema: {type: string}
    LastEventId:
      name: Last-Event-ID
      in: header
      description: Resumes a stream after this event.
      schema: {type: string}
    Limit:
      name: limit
      in: query
      description: The most items in a page.
      schema: {type: integer, minimum: 1, maximum: 1000, default: 50}
    Cursor:
      name: cursor
      in: query
      description: A page's `nextCursor` or `prevCursor`, alone or with the same filters. Empty is no cursor.
      schema: {type: string}
    Count:
      name: count
      in: query
      description: Fills in `totalCount`.
      schema: {type: boolean, default: false}
    Status:
      name: status
      in: query
      description: Comma-separated statuses, such as `PAID,SHIPPED`. Never filters a tombstone out.
      schema: {$ref: '#/components/schemas/StatusList'}
    Ids:
      name: ids
      in: query
      description: Comma-separated order ids, 250 at most.
      schema: {type: string}
    CustomerFilter:
      name: customerId
      in: query
      description: Only this customer's orders. Never filters a tombstone out.
      schema: {type: string, maxLength: 255}
    ExternalId:
      name: externalId
      in: query
      description: Only orders with this external id.
      schema: {type: string, maxLength: 255}
    Email:
      name: email
      in: query
      description: Only orders with this email address, in any letter case. Never filters a tombstone out.
      schema: {type: string, maxLength: 255}
    Reference:
      name: reference
      in: query
      description: Only orders with this payment's or refund's reference, or this tracking number. Never filters a tombstone out.
      schema: {type: string, maxLength: 255}
    FromDate:
      name: fromDate
      in: query
      description: Created at or after this time or date.
      schema: {$ref: '#/components/schemas/TimeFilter'}
    ToDate:
      name: toDate
      in: query
      description: Created before this time. A bare date includes that whole UTC day.
      schema: {$ref: '#/components/schemas/TimeFilter'}
    UpdatedSince:
      name: updatedSince
      in: query
      description: >-
        Changed at or after this time or date. Makes `sort=updatedAt` and `includeDeleted=true` the defaults, and is
        410 if tombstones that it needs were purged.
      schema: {$ref: '#/components/schemas/TimeFilter'}
    UpdatedBefore:
      name: updatedBefore
      in: query
      description: Changed before this time or date.
      schema: {$ref: '#/components/schemas/TimeFilter'}
    IncludeDeleted:
      name: includeDeleted
      in: query
      description: Includes tombstones.
      schema: {type: boolean}
    Fields:
      name: fields
      in: query
      description: Comma-separated fields, such as `status,total`. An order then has only these, `id` and `version`.
      schema: {$ref: '#/components/schemas/FieldList'}
    Sort:
      name: sort
      in: query
      description: '`createdAt` or `updatedAt`; a leading `-` reverses. Ties have a fixed order.'
      schema: {type: string, enum: [createdAt, -createdAt, updatedAt, -updatedAt], default: createdAt}
    Consistency:
      name: consistency
      in: query
      description: '`snapshot` pins the whole walk to one sequence, for as long as the feed is retained. The default is `live`.'
      schema: {type: string, enum: [live, snapshot]}
    PageNumber:
      name: page
      in: query
      description: Jumps by offset, for screens. Past 10,000 rows, or with `cursor`, it is 400.
      schema: {type: integer, minimum: 1}
  headers:
    ETag: {description: 'The version, in quotes.', schema: {type: string}}
    RetryAfter: {description: Seconds to wait before asking again., schema: {type: integer, minimum: 0}}
    Location: {description: Where the new resource is., schema: {type: string}}
    IdempotentReplayed: {description: Set when this is the recorded answer to an earlier request., schema: {type: boolean}}
  responses:
    CreatedOrder:
      description: The new order.
      headers:
        ETag: {$ref: '#/components/headers/ETag'}
        Location: {$ref: '#/components/headers/Location'}
        Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Order'}
          example:
            id: ord_01k8z3v7c9f2m4q6s8t0w2x4y6
            version: 1
            externalId: '536365'
            email: ada@example.com
            status: PENDING
            currency: EUR
            items: [{sku: A1, name: Lantern, quantity: 2, unitPrice: '10.00', discount: '2.00', tax: '3.42'}]
            charges: [{type: SHIPPING, name: Express, amount: '5.00', tax: '0.95'}]
            discountTotal: '2.00'
            shippingTotal: '5.00'
            taxTotal: '4.37'
            total: '27.37'
            createdAt: '2027-01-01T08:26:00.000Z'
            updatedAt: '2027-01-01T08:26:00.000Z'
    ChangedOrder:
      description: The order after the change. A key without `orders:read` gets only `id` and `version`.
      headers:
        ETag: {$ref: '#/components/headers/ETag'}
        Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/OrderOrReceipt'}
          example:
            id: ord_01k8z3v7c9f2m4q6s8t0w2x4y6
            version: 2
            externalId: '536365'
            customerId: '17850'
            status: PAID
            currency: GBP
            items: [{sku: 85123A, name: Lantern, quantity: 6, unitPrice: '2.55'}]
            total: '15.30'
            metadata: {channel: web}
            payments: [{amount: '15.30', at: '2027-01-02T10:00:00.000Z', method: card, reference: ch_1}]
            paidAt: '2027-01-02T10:00:00.000Z'
            createdAt: '2027-01-01T08:26:00.000Z'
            updatedAt: '2027-01-02T10:00:00.000Z'
    Export:
      description: The export.
      headers:
        Location: {$ref: '#/components/headers/Location'}
        Retry-After: {$ref: '#/components/headers/RetryAfter'}
        Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Export'}
    BadRequest:
      description: '`MALFORMED_REQUEST`, `INVALID_PARAMETER` or `INVALID_CURSOR`.'
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
          example:
            code: INVALID_PARAMETER
            message: 'limit: must be from 1 to 1000'
            details: [{field: limit, reason: must be from 1 to 1000}]
            traceId: 4bf92f3577b34da6a3ce929d0e0e4736
    Unauthenticated:
      description: '`UNAUTHENTICATED`: the key is missing, unknown or revoked.'
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
    Forbidden:
      description: '`FORBIDDEN`: the key lacks a scope.'
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
          example:
            code: FORBIDDEN
            message: this key lacks the scope orders:write
            details: []
            traceId: 4bf92f3577b34da6a3ce929d0e0e4736
    NotFound:
      description: '`NOT_FOUND`: the tenant has no such resource.'
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
          example:
            code: NOT_FOUND
            message: no such order
            details: []
            traceId: 4bf92f3577b34da6a3ce929d0e0e4736
    Conflict:
      description: >-
        `ORDER_ALREADY_CANCELLED`, `INVALID_STATE`, `DUPLICATE_EXTERNAL_ID` (with `existingId`),
        `IDEMPOTENCY_KEY_IN_USE` (with `Retry-After`), or `DIGEST_MISMATCH` for an order that was changed in the database
        from outside.
      headers:
        Retry-After: {$ref: '#/components/headers/RetryAfter'}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
    Gone:
      description: '`CURSOR_EXPIRED` or `EXPORT_EXPIRED`. The message says how to recover.'
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
    VersionMismatch:
      description: '`VERSION_MISMATCH`: the order has changed since it was read.'
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
    ValidationFailed:
      description: '`VALIDATION_FAILED`, with every faulty field, or `IDEMPOTENCY_KEY_REUSED`.'
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
          example:
            code: VALIDATION_FAILED
            message: 'items[2].quantity: must not be zero'
            details: [{field: 'items[2].quantity', reason: must not be zero}]
            traceId: 4bf92f3577b34da6a3ce929d0e0e4736
    RateLimited:
      description: '`RATE_LIMITED`: wait as told, then try again.'
      headers:
        Retry-After: {$ref: '#/components/headers/RetryAfter'}
        X-RateLimit-Limit: {description: The tenant's allowance., schema: {type: string}}
        X-RateLimit-Remaining: {description: What is left of it., schema: {type: string}}
        X-RateLimit-Reset: {description: When it is whole again., schema: {type: string}}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
    Error:
      description: >-
        Any other error, among them 413 `PAYLOAD_TOO_LARGE`, 415 `UNSUPPORTED_MEDIA_TYPE`, 500 `INTERNAL`, and 429
        `RATE_LIMITED` and 503 `UNAVAILABLE`, both with `Retry-After`.
      headers:
        Retry-After: {$ref: '#/components/headers/RetryAfter'}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
  schemas:
    Time:
      type: string
      pattern: '^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$'
      examples: ['2027-01-01T08:26:00.000Z']
    TimeOrNull:
      type: [string, 'null']
      pattern: '^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$'
    TimeInput:
      type: [string, 'null']
      description: An RFC 3339 time with any offset, or a date. A time without a zone is refused.
      pattern: '^(\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)? ?(Z|[ +-]\d\d:?(\d\d)?))?)?$'
      examples: ['2027-01-01T09:26:00+01:00']
    TimeFilter:
      type: string
      description: An RFC 3339 time with any offset, or a date.
      pattern: '^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)? ?(Z|[ +-]\d\d:?(\d\d)?))?$'
      examples: ['2027-01-01']
    MoneyInput:
      type: [string, number]
      description: A decimal amount with up to 32 digits before the point and 6 after it. A number is read exactly.
      pattern: '^[+-]?(\d{1,32}(\.\d{0,6}0*)?|\.\d{1,6}|\d(\.\d{1,6})?[eE]\+?[12]?\d)$'
      examples: ['2.55']
    PositiveMoneyInput:
      type: [string, number]
      description: A MoneyInput that is more than zero.
      allOf: [{$ref: '#/components/schemas/MoneyInput'}]
      not: {maximum: 0, pattern: '^-|^[+0.]*([eE].*)?$'}
    OptionalMoneyInput:
      type: [string, number, 'null']
      description: A MoneyInput. Empty or null is unset.
      pattern: '^([+-]?(\d{1,32}(\.\d{0,6}0*)?|\.\d{1,6}|\d(\.\d{1,6})?[eE]\+?[12]?\d))?$'
    Money:
      type: string
      description: An exact decimal, with at least the currency's own decimals.
      pattern: '^-?\d{1,32}(\.\d{1,6})?$'
      examples: ['2.55']
    Digest:
      type: string
      description: The sum modulo 2^64, over a set of orders, of the first 8 bytes (big-endian) of SHA-256 of `ID:VERSION`.
      pattern: '^[0-9a-f]{16}$'
      examples: [2f0ea0b299fa7fa9]
    FeedCursor:
      type: string
      minLength: 1
      description: A position in the feed. It serves as `cursor`, `until`, `since`, `asOf` or `Last-Event-ID`.
    Error:
      type: object
      required: [code, message, details, traceId]
      properties:
        code: {type: string}
        message: {type: string}
        details:
          type: array
          items:
            type: object
            required: [field, reason]
            properties:
              field: {type: string, examples: ['items[2].quantity']}
              reason: {type: string}
        traceId: {type: string}
        existingId: {type: string, description: 'With `DUPLICATE_EXTERNAL_ID`, the order that holds it.'}
    Me:
      type: object
      required: [serverId, tenant, scopes]
      properties:
        serverId: {type: string}
        tenant: {type: string}
        scopes: {type: array, items: {type: string, enum: ['orders:read', 'orders:write', exports, webhooks, erasures]}}
    # Generated from pkg/contract/order.go: start
    Order:
      type: object
      description: 'One version of a live order: the same bytes in a GET, a page, an event and a JSON Lines export. Unset fields are omitted.'
      required: [id, version, status, currency, items, total, createdAt, updatedAt]
      properties:
        id: {type: string, pattern: '^ord_', description: 'Starts with `ord_`.'}
        version: {type: integer, minimum: 1, description: 'Starts at 1 and rises by one with each change.'}
        externalId: {type: string, description: 'Your own id for the order. Unique among the tenant''s live orders.'}
        customerId: {type: string, description: 'Your own id for the customer.'}
        email: {type: string, description: 'The customer''s email address.'}
        status: {$ref: '#/components/schemas/Status', description: 'A create without it gets the one that its times and lists imply. After that, only transitions change it.'}
        currency: {type: string, pattern: '^[A-Z]{3}$', description: 'An ISO 4217 code, current or withdrawn.'}
        items: {type: array, minItems: 1, maxItems: 5000, items: {$ref: '#/components/schemas/Item'}, description: 'The order''s lines.'}
        charges: {type: array, minItems: 1, maxItems: 1000, items: {$ref: '#/components/schemas/Charge'}, description: 'The order''s own amounts: shipping, fees, taxes and discounts.'}
        taxIncluded: {type: boolean, description: 'True if the prices already hold the tax. Then `taxTotal` is not added to `total`.'}
        discountTotal: {$ref: '#/components/schemas/Money', description: 'The sum of the items'' `discount` and the `DISCOUNT` charges. JSON leaves it out if it is zero.'}
        shippingTotal: {$ref: '#/components/schemas/Money', description: 'The sum of the `SHIPPING` charges. JSON leaves it out if it is zero.'}
        feeTotal: {$ref: '#/components/schemas/Money', description: 'The sum of the `FEE` charges. JSON leaves it out if it is zero.'}
        taxTotal: {$ref: '#/components/schemas/Money', description: 'The sum of the `TAX` charges and of each item''s and charge''s `tax`. JSON leaves it out if it is zero.'}
        total: {$ref: '#/components/schemas/Money', description: 'Each item''s quantity times its price, less discounts, plus shipping, fees and tax. Refunds do not change it.'}
        refundedTotal: {$ref: '#/components/schemas/Money', description: 'The sum of the refunds. JSON leaves it out if it is zero.'}
        shippingAddress: {$ref: '#/components/schemas/Address', description: 'Where the order is shipped.'}
        billingAddress: {$ref: '#/components/schemas/Address', description: 'Where the invoice goes.'}
        deliveryDate: {type: string, format: date, description: 'The day of delivery, at most one day before the UTC day of `createdAt`.'}
        note: {type: string, description: 'Free text.'}
        metadata: {type: object, additionalProperties: {type: string}, description: 'Your own text by key.'}
        payments: {type: array, minItems: 1, maxItems: 1000, items: {$ref: '#/components/schemas/OrderPayment'}, description: 'The money received. The list only grows.'}
        shipments: {type: array, minItems: 1, maxItems: 1000, items: {$ref: '#/components/schemas/OrderShipment'}, description: 'The parcels sent. The list only grows.'}
        refunds: {type: array, minItems: 1, maxItems: 1000, items: {$ref: '#/components/schemas/OrderRefund'}, description: 'The money given back. The list only grows.'}
        approvedAt: {$ref: '#/components/schemas/Time', description: 'When the order was approved.'}
        paidAt: {$ref: '#/components/schemas/Time', description: 'When the order was paid.'}
        shippedAt: {$ref: '#/components/schemas/Time', description: 'When the order was shipped.'}
        deliveredAt: {$ref: '#/components/schemas/Time', description: 'When the order was delivered.'}
        cancelledAt: {$ref: '#/components/schemas/Time', description: 'When the order was cancelled.'}
        erasedAt: {$ref: '#/components/schemas/Time', description: 'When an erasure removed the order''s personal data.'}
        createdAt: {$ref: '#/components/schemas/Time', description: 'When the order was placed. The time of the create, unless that gives another.'}
        updatedAt: {$ref: '#/components/schemas/Time', description: 'When this version was made.'}
        deleted: {type: boolean, enum: [false], description: Never present. Test it to tell an order from a tombstone.}
    Tombstone:
      type: object
      description: 'What is left of a deleted order.'
      required: [id, version, createdAt, updatedAt, deleted]
      properties:
        id: {type: string, pattern: '^ord_', description: 'Starts with `ord_`.'}
        version: {type: integer, minimum: 1, description: 'Starts at 1 and rises by one with each change.'}
        externalId: {type: string, description: 'Your own id for the order. Unique among the tenant''s live orders.'}
        createdAt: {$ref: '#/components/schemas/Time', description: 'When the order was placed. The time of the create, unless that gives another.'}
        updatedAt: {$ref: '#/components/schemas/Time', description: 'When this version was made.'}
        deleted: {type: boolean, enum: [true]}
    PartialOrder:
      type: object
      description: 'Some fields of an order or a tombstone, as `fields` selects them.'
      required: [id, version]
      properties:
        id: {type: string, pattern: '^ord_', description: 'Starts with `ord_`.'}
        version: {type: integer, minimum: 1, description: 'Starts at 1 and rises by one with each change.'}
        externalId: {type: string, description: 'Your own id for the order. Unique among the tenant''s live orders.'}
        customerId: {type: string, description: 'Your own id for the customer.'}
        email: {type: string, description: 'The customer''s email address.'}
        status: {$ref: '#/components/schemas/Status', description: 'A create without it gets the one that its times and lists imply. After that, only transitions change it.'}
        currency: {type: string, pattern: '^[A-Z]{3}$', description: 'An ISO 4217 code, current or withdrawn.'}
        items: {type: array, minItems: 1, maxItems: 5000, items: {$ref: '#/components/schemas/Item'}, description: 'The order''s lines.'}
        charges: {type: array, minItems: 1, maxItems: 1000, items: {$ref: '#/components/schemas/Charge'}, description: 'The order''s own amounts: shipping, fees, taxes and discounts.'}
        taxIncluded: {type: boolean, description: 'True if the prices already hold the tax. Then `taxTotal` is not added to `total`.'}
        discountTotal: {$ref: '#/components/schemas/Money', description: 'The sum of the items'' `discount` and the `DISCOUNT` charges. JSON leaves it out if it is zero.'}
        shippingTotal: {$ref: '#/components/schemas/Money', description: 'The sum of the `SHIPPING` charges. JSON leaves it out if it is zero.'}
        feeTotal: {$ref: '#/components/schemas/Money', description: 'The sum of the `FEE` charges. JSON leaves it out if it is zero.'}
        taxTotal: {$ref: '#/components/schemas/Money', description: 'The sum of the `TAX` charges and of each item''s and charge''s `tax`. JSON leaves it out if it is zero.'}
        total: {$ref: '#/components/schemas/Money', description: 'Each item''s quantity times its price, less discounts, plus shipping, fees and tax. Refunds do not change it.'}
        refundedTotal: {$ref: '#/components/schemas/Money', description: 'The sum of the refunds. JSON leaves it out if it is zero.'}
        shippingAddress: {$ref: '#/components/schemas/Address', description: 'Where the order is shipped.'}
        billingAddress: {$ref: '#/components/schemas/Address', description: 'Where the invoice goes.'}
        deliveryDate: {type: string, format: date, description: 'The day of delivery, at most one day before the UTC day of `createdAt`.'}
        note: {type: string, description: 'Free text.'}
        metadata: {type: object, additionalProperties: {type: string}, description: 'Your own text by key.'}
        payments: {type: array, minItems: 1, maxItems: 1000, items: {$ref: '#/components/schemas/OrderPayment'}, description: 'The money received. The list only grows.'}
        shipments: {type: array, minItems: 1, maxItems: 1000, items: {$ref: '#/components/schemas/OrderShipment'}, description: 'The parcels sent. The list only grows.'}
        refunds: {type: array, minItems: 1, maxItems: 1000, items: {$ref: '#/components/schemas/OrderRefund'}, description: 'The money given back. The list only grows.'}
        approvedAt: {$ref: '#/components/schemas/Time', description: 'When the order was approved.'}
        paidAt: {$ref: '#/components/schemas/Time', description: 'When the order was paid.'}
        shippedAt: {$ref: '#/components/schemas/Time', description: 'When the order was shipped.'}
        deliveredAt: {$ref: '#/components/schemas/Time', description: 'When the order was delivered.'}
        cancelledAt: {$ref: '#/components/schemas/Time', description: 'When the order was cancelled.'}
        erasedAt: {$ref: '#/components/schemas/Time', description: 'When an erasure removed the order''s personal data.'}
        createdAt: {$ref: '#/components/schemas/Time', description: 'When the order was placed. The time of the create, unless that gives another.'}
        updatedAt: {$ref: '#/components/schemas/Time', description: 'When this version was made.'}
        deleted: {type: boolean, description: 'True in a tombstone.'}
    OrderReceipt:
      type: object
      description: 'The answer to a change of an order, for a key without `orders:read`.'
      additionalProperties: false
      required: [id, version]
      properties:
        id: {type: string, pattern: '^ord_', description: 'Starts with `ord_`.'}
        version: {type: integer, minimum: 1, description: 'Starts at 1 and rises by one with each change.'}
    OrderInput:
      type: object
      description: 'A new order, of 512 KiB at most.'
      required: [currency, items]
      allOf: [{$ref: '#/components/schemas/OrderPatch'}]
      examples:
        - {externalId: '536365', email: ada@example.com, currency: EUR,
          items: [{sku: A1, name: Lantern, quantity: 2, unitPrice: '10.00', discount: '2.00', tax: '3.42'}],
          charges: [{type: SHIPPING, name: Express, amount: '5.00', tax: '0.95'}]}
    OrderReplacement:
      type: object
      description: 'A whole order, of 512 KiB at most. It may be an order as it was read.'
      allOf: [{$ref: '#/components/schemas/OrderPatch'}, {required: [currency, items]}]
      examples:
        - {version: 1, currency: GBP, items: [{sku: 85123A, name: Lantern, quantity: 8, unitPrice: '2.55'}]}
    OrderPatch:
      type: object
      description: 'The fields of an order in input. Null or empty text unsets a field.'
      additionalProperties: false
      properties:
        id: {type: [string, 'null'], pattern: '^(ord_|$)', description: 'An id that was read is ignored. Send your own id as `externalId`.'}
        version: {type: [integer, 'null'], minimum: 0, description: 'In a change, the version that the order must still have. A create ignores it.'}
        externalId: {type: [string, 'null'], maxLength: 255, description: 'Your own id for the order. Unique among the tenant''s live orders.'}
        customerId: {type: [string, 'null'], maxLength: 255, description: 'Your own id for the customer.'}
        email: {type: [string, 'null'], maxLength: 255, description: 'The customer''s email address.'}
        status: {type: [string, 'null'], enum: [PENDING, APPROVED, PAID, SHIPPED, DELIVERED, CANCELLED, null], description: 'A create without it gets the one that its times and lists imply. After that, only transitions change it.'}
        currency: {type: string, pattern: '^[A-Za-z]{3}$', description: 'An ISO 4217 code, current or withdrawn.'}
        items: {type: array, maxItems: 5000, items: {$ref: '#/components/schemas/ItemInput'}, minItems: 1, description: 'The order''s lines.'}
        charges: {type: [array, 'null'], maxItems: 1000, items: {$ref: '#/components/schemas/ChargeInput'}, description: 'The order''s own amounts: shipping, fees, taxes and discounts.'}
        taxIncluded: {type: [boolean, 'null'], description: 'True if the prices already hold the tax. Then `taxTotal` is not added to `total`.'}
        discountTotal: {$ref: '#/components/schemas/OptionalMoneyInput', description: 'In a create, it must equal the computed amount. A change ignores it.'}
        shippingTotal: {$ref: '#/components/schemas/OptionalMoneyInput', description: 'In a create, it must equal the computed amount. A change ignores it.'}
        feeTotal: {$ref: '#/components/schemas/OptionalMoneyInput', description: 'In a create, it must equal the computed amount. A change ignores it.'}
        taxTotal: {$ref: '#/components/schemas/OptionalMoneyInput', description: 'In a create, it must equal the computed amount. A change ignores it.'}
        total: {$ref: '#/components/schemas/OptionalMoneyInput', description: 'In a create, it must equal the computed amount. A change ignores it.'}
        refundedTotal: {$ref: '#/components/schemas/OptionalMoneyInput', description: 'In a create, it must equal the computed amount. A change ignores it.'}
        shippingAddress: {$ref: '#/components/schemas/AddressInput', description: 'Where the order is shipped.'}
        billingAddress: {$ref: '#/components/schemas/AddressInput', description: 'Where the invoice goes.'}
        deliveryDate: {type: [string, 'null'], pattern: '^(\d{4}-\d\d-\d\d)?$', description: 'The day of delivery, at most one day before the UTC day of `createdAt`.'}
        note: {type: [string, 'null'], description: 'Free text.'}
        metadata: {$ref: '#/components/schemas/MetadataInput', description: 'Your own text by key.'}
        payments: {type: [array, 'null'], maxItems: 1000, items: {$ref: '#/components/schemas/OrderPaymentInput'}, description: 'The money received. The list only grows.'}
        shipments: {type: [array, 'null'], maxItems: 1000, items: {$ref: '#/components/schemas/OrderShipmentInput'}, description: 'The parcels sent. The list only grows.'}
        refunds: {type: [array, 'null'], maxItems: 1000, items: {$ref: '#/components/schemas/OrderRefundInput'}, description: 'The money given back. The list only grows.'}
        approvedAt: {$ref: '#/components/schemas/TimeInput', description: 'When the order was approved.'}
        paidAt: {$ref: '#/components/schemas/TimeInput', description: 'When the order was paid.'}
        shippedAt: {$ref: '#/components/schemas/TimeInput', description: 'When the order was shipped.'}
        deliveredAt: {$ref: '#/components/schemas/TimeInput', description: 'When the order was delivered.'}
        cancelledAt: {$ref: '#/components/schemas/TimeInput', description: 'When the order was cancelled.'}
        erasedAt: {$ref: '#/components/schemas/TimeInput', description: 'Ignored.'}
        createdAt: {$ref: '#/components/schemas/TimeInput', description: 'When the order was placed. The time of the create, unless that gives another.'}
        updatedAt: {$ref: '#/components/schemas/TimeInput', description: 'Ignored.'}
      examples:
        - {note: Leave at the door, metadata: {gift: 'yes', coupon: null}}
    FieldList:
      type: string
      description: Comma-separated names of an order's fields.
      pattern: '^((id|version|externalId|customerId|email|status|currency|items|charges|taxIncluded|discountTotal|shippingTotal|feeTotal|taxTotal|total|refundedTotal|shippingAddress|billingAddress|deliveryDate|note|metadata|payments|shipments|refunds|approvedAt|paidAt|shippedAt|deliveredAt|cancelledAt|erasedAt|createdAt|updatedAt|deleted)(, ?|$))+$'
    StatusList:
      type: string
      description: Comma-separated statuses.
      pattern: '^((PENDING|APPROVED|PAID|SHIPPED|DELIVERED|CANCELLED|pending|approved|paid|shipped|delivered|cancelled)(, ?|$))+$'
    Status: {type: string, enum: [PENDING, APPROVED, PAID, SHIPPED, DELIVERED, CANCELLED]}
    Item:
      type: object
      required: [quantity, unitPrice]
      properties:
        sku: {type: string, description: 'Your own id for the product. May repeat within an order. An item needs a `sku` or a `name`.'}
        name: {type: string, description: 'The product''s name.'}
        quantity: {type: integer, description: 'Not zero. Negative for a return.'}
        unitPrice: {$ref: '#/components/schemas/Money', description: 'The price of one. Negative for an adjustment.'}
        discount: {$ref: '#/components/schemas/Money', description: 'What comes off the whole line.'}
        tax: {$ref: '#/components/schemas/Money', description: 'The tax on the whole line.'}
        taxRate: {$ref: '#/components/schemas/Money', description: 'The rate of tax, such as `0.19`. It is recorded, and never calculated with.'}
        metadata: {type: object, additionalProperties: {type: string}, description: 'Your own text by key.'}
    ItemInput:
      type: object
      required: [quantity, unitPrice]
      description: An item needs a `sku` or a `name`.
      not: {properties: {sku: {type: [string, 'null'], maxLength: 0}, name: {type: [string, 'null'], maxLength: 0}}}
      additionalProperties: false
      properties:
        sku: {type: [string, 'null'], maxLength: 255, description: 'Your own id for the product. May repeat within an order. An item needs a `sku` or a `name`.'}
        name: {type: [string, 'null'], description: 'The product''s name.'}
        quantity: {type: integer, minimum: -9007199254740991, maximum: 9007199254740991, not: {enum: [0]}, description: 'Not zero. Negative for a return.'}
        unitPrice: {$ref: '#/components/schemas/MoneyInput', description: 'The price of one. Negative for an adjustment.'}
        discount: {$ref: '#/components/schemas/OptionalMoneyInput', description: 'What comes off the whole line.'}
        tax: {$ref: '#/components/schemas/OptionalMoneyInput', description: 'The tax on the whole line.'}
        taxRate: {$ref: '#/components/schemas/OptionalMoneyInput', description: 'The rate of tax, such as `0.19`. It is recorded, and never calculated with.'}
        metadata: {$ref: '#/components/schemas/MetadataInput', description: 'Your own text by key.'}
    Charge:
      type: object
      required: [type, amount]
      properties:
        type: {$ref: '#/components/schemas/ChargeType', description: 'What the charge is for.'}
        name: {type: string, description: 'What the customer sees, such as `Express`.'}
        amount: {$ref: '#/components/schemas/Money', description: 'What is added. For a `DISCOUNT`, what comes off.'}
        tax: {$ref: '#/components/schemas/Money', description: 'The tax on the charge. It is added to `taxTotal`, so the tax that a `DISCOUNT` saves is negative.'}
    ChargeInput:
      type: object
      required: [type, amount]
      additionalProperties: false
      properties:
        type: {type: string, enum: [SHIPPING, FEE, TAX, DISCOUNT], description: 'What the charge is for.'}
        name: {type: [string, 'null'], maxLength: 1000, description: 'What the customer sees, such as `Express`.'}
        amount: {$ref: '#/components/schemas/MoneyInput', description: 'What is added. For a `DISCOUNT`, what comes off.'}
        tax: {$ref: '#/components/schemas/OptionalMoneyInput', description: 'The tax on the charge. It is added to `taxTotal`, so the tax that a `DISCOUNT` saves is negative.'}
    ChargeType: {type: string, enum: [SHIPPING, FEE, TAX, DISCOUNT]}
    Address:
      type: object
      properties:
        name: {type: string, description: 'The recipient.'}
        company: {type: string, description: 'The recipient''s company.'}
        line1: {type: string, description: 'The street and number.'}
        line2: {type: string, description: 'The flat, floor or building.'}
        city: {type: string, description: 'The city or town.'}
        region: {type: string, description: 'The state, province or county.'}
        postalCode: {type: string, description: 'The postal code.'}
        country: {type: string, description: 'Kept as given. An ISO 3166-1 two-letter code is usual.'}
        phone: {type: string, description: 'The recipient''s phone number, kept as given.'}
    AddressInput:
      type: [object, 'null']
      additionalProperties: false
      properties:
        name: {type: [string, 'null'], maxLength: 1000, description: 'The recipient.'}
        company: {type: [string, 'null'], maxLength: 1000, description: 'The recipient''s company.'}
        line1: {type: [string, 'null'], maxLength: 1000, description: 'The street and number.'}
        line2: {type: [string, 'null'], maxLength: 1000, description: 'The flat, floor or building.'}
        city: {type: [string, 'null'], maxLength: 1000, description: 'The city or town.'}
        region: {type: [string, 'null'], maxLength: 1000, description: 'The state, province or county.'}
        postalCode: {type: [string, 'null'], maxLength: 1000, description: 'The postal code.'}
        country: {type: [string, 'null'], maxLength: 1000, description: 'Kept as given. An ISO 3166-1 two-letter code is usual.'}
        phone: {type: [string, 'null'], maxLength: 1000, description: 'The recipient''s phone number, kept as given.'}
    OrderPayment:
      type: object
      required: [amount]
      properties:
        amount: {$ref: '#/components/schemas/Money', description: 'More than zero, and at most what is still owed.'}
        at: {$ref: '#/components/schemas/Time', description: 'When it was paid. Now, unless given.'}
        method: {type: string, description: 'How it was paid, such as `card`.'}
        reference: {type: string, description: 'Your payment provider''s id for it. Lists can filter by it.'}
    OrderPaymentInput:
      type: object
      required: [amount]
      additionalProperties: false
      properties:
        amount: {$ref: '#/components/schemas/PositiveMoneyInput', description: 'More than zero, and at most what is still owed.'}
        at: {$ref: '#/components/schemas/TimeInput', description: 'When it was paid. Now, unless given.'}
        method: {type: [string, 'null'], maxLength: 255, description: 'How it was paid, such as `card`.'}
        reference: {type: [string, 'null'], maxLength: 255, description: 'Your payment provider''s id for it. Lists can filter by it.'}
    OrderShipment:
      type: object
      properties:
        at: {$ref: '#/components/schemas/Time', description: 'When it was sent. Now, unless given.'}
        carrier: {type: string, description: 'Who carries it, such as `DHL`.'}
        trackingNumber: {type: string, description: 'The carrier''s id for it. Lists can filter by it.'}
        items: {type: array, minItems: 1, maxItems: 5000, items: {$ref: '#/components/schemas/LineQuantity'}, description: 'What it holds. All that is left to ship, unless given.'}
    OrderShipmentInput:
      type: object
      additionalProperties: false
      properties:
        at: {$ref: '#/components/schemas/TimeInput', description: 'When it was sent. Now, unless given.'}
        carrier: {type: [string, 'null'], maxLength: 255, description: 'Who carries it, such as `DHL`.'}
        trackingNumber: {type: [string, 'null'], maxLength: 255, description: 'The carrier''s id for it. Lists can filter by it.'}
        items: {type: [array, 'null'], maxItems: 5000, items: {$ref: '#/components/schemas/LineQuantityInput'}, minItems: 1, description: 'What it holds. All that is left to ship, unless given.'}
    LineQuantity:
      type: object
      required: [line, quantity]
      properties:
        line: {type: integer, description: 'The place of the line in the order''s `items`, counted from 1.'}
        quantity: {type: integer, description: 'How many of that line. More than zero.'}
    LineQuantityInput:
      type: object
      required: [line, quantity]
      additionalProperties: false
      properties:
        line: {type: integer, minimum: 1, maximum: 5000, description: 'The place of the line in the order''s `items`, counted from 1.'}
        quantity: {type: integer, minimum: 1, maximum: 9007199254740991, description: 'How many of that line. More than zero.'}
    OrderRefund:
      type: object
      required: [amount]
      properties:
        amount: {$ref: '#/components/schemas/Money', description: 'More than zero, and at most what was paid and not yet refunded.'}
        at: {$ref: '#/components/schemas/Time', description: 'When it was given back. Now, unless given.'}
        reason: {type: string, description: 'Why it was given back.'}
        reference: {type: string, description: 'Your payment provider''s id for it. Lists can filter by it.'}
        items: {type: array, minItems: 1, maxItems: 5000, items: {$ref: '#/components/schemas/LineQuantity'}, description: 'What it is for. These do not decide the amount.'}
    OrderRefundInput:
      type: object
      required: [amount]
      additionalProperties: false
      properties:
        amount: {$ref: '#/components/schemas/PositiveMoneyInput', description: 'More than zero, and at most what was paid and not yet refunded.'}
        at: {$ref: '#/components/schemas/TimeInput', description: 'When it was given back. Now, unless given.'}
        reason: {type: [string, 'null'], maxLength: 1000, description: 'Why it was given back.'}
        reference: {type: [string, 'null'], maxLength: 255, description: 'Your payment provider''s id for it. Lists can filter by it.'}
        items: {type: [array, 'null'], maxItems: 5000, items: {$ref: '#/components/schemas/LineQuantityInput'}, description: 'What it is for. These do not decide the amount.'}
    # Generated from pkg/contract/order.go: end
    # PartialOrder stands beside each choice, so that a typed client can read any field before it has told the two apart.
    OrderOrTombstone:
      description: One version of an order. It is a tombstone if `deleted` is true.
      allOf: [{$ref: '#/components/schemas/PartialOrder'}]
      oneOf: [{$ref: '#/components/schemas/Order'}, {$ref: '#/components/schemas/Tombstone'}]
    OrderOrReceipt:
      description: The order, or only its `id` and `version` for a key without `orders:read`.
      allOf: [{$ref: '#/components/schemas/PartialOrder'}]
      oneOf: [{$ref: '#/components/schemas/Order'}, {$ref: '#/components/schemas/OrderReceipt'}]
    MetadataInput:
      type: [object, 'null']
      description: Your own text by key. In a patch or a transition, null removes a key.
      maxProperties: 1000
      propertyNames: {type: string, minLength: 1, maxLength: 255}
      additionalProperties: {type: [string, 'null']}
    TransitionInput:
      type: object
      additionalProperties: false
      properties:
        metadata: {$ref: '#/components/schemas/MetadataInput'}
    BatchRequest:
      type: object
      additionalProperties: false
      required: [orders]
      properties:
        orders:
          type: array
          minItems: 1
          maxItems: 1000
          items: {$ref: '#/components/schemas/OrderInput'}
          description: A faulty order gets an error in its own result.
        keys:
          type: [array, 'null']
          description: >-
            One key for each order. An order is not created again while a live order has its key, whatever batch it
            came in and however long ago. The orders' contents are not compared.
          items: {type: [string, 'null'], minLength: 1, maxLength: 255}
        fingerprints:
          type: [array, 'null']
          description: >-
            For each order, any text that changes when the order changes at its source, or null. An order that was last
            sent with the same fingerprint is left alone, whatever has happened to it since, even a deletion. One that
            equals the stored order is not refused. The order needs an `externalId`, a key, or its `id`.
          items: {type: [string, 'null'], minLength: 1, maxLength: 255}
        onExisting:
          type: string
          enum: [refuse, update]
          description: >-
            With `update`, an order that has the same key or `externalId`, or else the same `id`, is replaced whole. Its
            `createdAt` cannot change. Unless given, it is `refuse`.
        dryRun:
          type: boolean
          description: Gives the results and writes nothing. A result with status 201 then has no `id`.
      examples:
        - orders: [{currency: GBP, items: [{sku: 85123A, quantity: 6, unitPrice: '2.55'}]}]
    BatchResponse:
      type: object
      required: [results]
      properties:
        results:
          type: array
          items:
            type: object
            required: [status]
            properties:
              status: {type: integer, description: '201 with `id`; 200 with the `id` of the order that was there already; or another status with `error`.'}
              id: {type: string}
              updated: {type: boolean, description: True if the order that was there has been replaced.}
              error: {$ref: '#/components/schemas/Error'}
    State:
      type: object
      description: All of the tenant's live orders at one sequence.
      required: [count, digest]
      properties:
        count: {type: integer, minimum: 0}
        digest: {$ref: '#/components/schemas/Digest'}
        contentDigest:
          description: Null for a past state (`asOf`), and for an export that was made before content digests.
          anyOf: [{$ref: '#/components/schemas/ContentDigest'}, {type: 'null'}]
    ContentDigest:
      type: string
      pattern: '^[0-9a-f]{16}$'
      description: The sum, modulo 2^64, of the first 8 bytes (big-endian) of the SHA-256 of each live order's JSON.
      examples: [7c1d5a90e2b4f638]
    HeadState:
      type: object
      required: [count, digest, contentDigest, sequence, feedCursor]
      properties:
        contentDigest: {$ref: '#/components/schemas/ContentDigest'}
        count: {type: integer, minimum: 0}
        digest: {$ref: '#/components/schemas/Digest'}
        sequence: {type: integer, minimum: 0}
        feedCursor: {$ref: '#/components/schemas/FeedCursor'}
    Action:
      type: string
      description: 'The kind of request that made the version: `create`, `edit`, `approval`, `payment`, `shipment`, `delivery`,
        `cancellation`, `refund`, `erasure` or `delete`. More may be added. Absent if the version was stored before actions were recorded.'
    Actor:
      type: string
      description: The id of the API key that made the version. Absent if the version was stored before actors were recorded.
    Event:
      type: object
      description: A CloudEvents 1.0 event. `digest` is that of all live orders after it.
      required: [specversion, id, source, type, subject, time, datacontenttype, sequence, cursor, digest, data]
      properties:
        specversion: {type: string, enum: ['1.0']}
        id:
          type: string
          description: The order's id and version, as `ord_…:3`. After a reset of the feed, `:` and the history's id follow.
        source: {type: string, examples: [/orderfeed/acme]}
        type: {type: string, enum: [order.created, order.updated, order.deleted]}
        subject: {type: string, description: The order's id.}
        time: {$ref: '#/components/schemas/Time'}
        datacontenttype: {type: string, enum: [application/json]}
        sequence: {type: string, pattern: '^[0-9]{20}$'}
        cursor: {$ref: '#/components/schemas/FeedCursor'}
        digest: {$ref: '#/components/schemas/Digest'}
        previousstatus: {$ref: '#/components/schemas/Status'}
        action: {$ref: '#/components/schemas/Action'}
        actor: {$ref: '#/components/schemas/Actor'}
        data: {$ref: '#/components/schemas/OrderOrTombstone'}
      examples:
        - specversion: '1.0'
          id: 'ord_1t4qhg77vc00015as0bd7g3rjtzh8y:2'
          source: /orderfeed/shop
          type: order.updated
          subject: ord_1t4qhg77vc00015as0bd7g3rjtzh8y
          time: '2027-01-01T10:41:06.517Z'
          datacontenttype: application/json
          sequence: '00000000000000000002'
          cursor: AT9LhwnPh14JAAAAAAAAAAIkcwWY
          digest: 58926b9f1e910df4
          previousstatus: PENDING
          action: payment
          data: {id: ord_1t4qhg77vc00015as0bd7g3rjtzh8y, version: 2, externalId: '536365', status: PAID, currency: GBP,
            items: [{sku: 85123A, name: Lantern, quantity: 6, unitPrice: '2.55'}], total: '15.30',
            paidAt: '2027-01-01T10:41:06.517Z', createdAt: '2027-01-01T10:41:06.412Z', updatedAt: '2027-01-01T10:41:06.517Z'}
    Heartbeat:
      type: object
      description: Sent on an idle stream. On the feed it carries the reader's position.
      required: [type]
      properties:
        type: {type: string, enum: [heartbeat]}
        cursor: {$ref: '#/components/schemas/FeedCursor'}
    StreamError:
      type: object
      description: The last message of a stream that cannot go on.
      required: [type]
      allOf: [{$ref: '#/components/schemas/Error'}]
      properties:
        type: {type: string, enum: [error]}
    ExportInput:
      type: object
      additionalProperties: false
      not: {required: [since, filter], properties: {filter: {type: object, minProperties: 1}}}
      properties:
        format:
          type: [string, 'null']
          enum: [jsonl, csv, parquet, xlsx, null]
          description: The default is `jsonl`. `xlsx` is one workbook, with the sheets `Orders`, `Items` and `Refunds`.
        compression:
          type: [string, 'null']
          enum: [gzip, zstd, none, null]
          description: >-
            The default is `gzip`, or `none` for JSON Lines and CSV with `singleFile`. Parquet compresses inside the file.
            `xlsx` takes only `none`.
        filter:
          type: [object, 'null']
          description: An order must match every field. Those that the order list also has take the same values.
          additionalProperties: false
          properties:
            status:
              anyOf:
                - {$ref: '#/components/schemas/StatusList'}
                - {type: array, minItems: 1, maxItems: 100, items: {$ref: '#/components/schemas/StatusList'}}
            customerId: {type: string, minLength: 1, maxLength: 255}
            fromDate: {$ref: '#/components/schemas/TimeFilter'}
            toDate: {$ref: '#/components/schemas/TimeFilter'}
            paidFrom: {$ref: '#/components/schemas/TimeFilter', description: Paid at or after this date or time.}
            paidTo: {$ref: '#/components/schemas/TimeFilter', description: 'Paid before this time, or on or before this date.'}
            email: {type: string, minLength: 1, maxLength: 255, description: In any letter case.}
            sku: {type: string, minLength: 1, maxLength: 255, description: 'The orders that have such an item, each with all its items.'}
        fields:
          type: [array, 'null']
          minItems: 1
          maxItems: 100
          items: {$ref: '#/components/schemas/FieldList'}
          description: Only these, `id` and `version`.
        since:
          type: string
          minLength: 1
          description: >-
            A feed cursor. Exports each order changed after it once: its latest version, or its tombstone in a part of
            kind `deletions`. Not with `filter`, `singleFile` or `xlsx`.
        asOf: {type: string, minLength: 1, description: A retained feed cursor at which to take the snapshot.}
        callbackUrl:
          type: [string, 'null']
          pattern: '^(https?://.+)?$'
          description: Gets a webhook, signed with the callback secret, when the job ends. Answers show only its scheme and host.
        timeoutSeconds:
          type: [integer, 'null']
          minimum: 1
          maximum: 604800
          description: After this the job fails with `EXPORT_TIMED_OUT`. The default is 3600.
        escapeFormulas:
          type: [boolean, 'null']
          description: >-
            By default CSV is for spreadsheets: it starts with a byte-order mark, and text that a spreadsheet would run is
            escaped. With false it is exact, and has no mark.
        rows:
          type: [string, 'null']
          enum: [items, orders, null]
          description: What a row of CSV stands for. The default is `items`.
        singleFile:
          type: [boolean, 'null']
          description: With true, the export has one part, of at most 1 GiB. An `xlsx` export always has one part.
        announce:
          type: [boolean, 'null']
          description: With false, the webhook endpoints are not told of the export. `callbackUrl` still is. The default is true.
      examples:
        - {format: xlsx, filter: {paidFrom: '2026-12-01', paidTo: '2026-12-31'}}
    ExportStatus:
      type: string
      description: '`PARTIAL` is running with some parts ready. Only a whole snapshot is `COMPLETED`.'
      enum: [QUEUED, RUNNING, PARTIAL, COMPLETED, FAILED, CANCELLED]
    Export:
      type: object
      required: [id, status, statusUrl, eventsUrl, pollAfterSeconds, request, createdAt, startedAt, updatedAt, finishedAt,
        expiresAt, snapshotAt, sequence, feedCursor, state, progress, recordCount, deletedCount, digest, manifestUrl, parts, error]
      properties:
        id: {type: string, pattern: '^exp_'}
        status: {$ref: '#/components/schemas/ExportStatus'}
        statusUrl: {type: string}
        eventsUrl: {type: string}
        pollAfterSeconds: {type: integer, minimum: 0}
        request: {$ref: '#/components/schemas/ExportInput'}
        createdAt: {$ref: '#/components/schemas/Time'}
        startedAt: {$ref: '#/components/schemas/TimeOrNull'}
        updatedAt: {$ref: '#/components/schemas/Time'}
        finishedAt: {$ref: '#/components/schemas/TimeOrNull'}
        expiresAt: {$ref: '#/components/schemas/Time'}
        snapshotAt: {$ref: '#/components/schemas/Time'}
        sequence: {type: integer, minimum: 0}
        feedCursor: {$ref: '#/components/schemas/FeedCursor'}
        state: {$ref: '#/components/schemas/State'}
        progress:
          type: object
          required: [partsDone, partsTotal, partsReused, records]
          properties:
            partsDone: {type: integer}
            partsTotal: {type: integer}
            partsReused: {type: integer, description: The ready parts that are copies from an earlier export. They keep their `sha256`.}
            records: {type: integer}
        recordCount: {type: [integer, 'null'], description: The orders written to the files.}
        deletedCount: {type: [integer, 'null'], description: The tombstones written to the files.}
        digest: {type: [string, 'null'], pattern: '^[0-9a-f]{16}$', description: Of the orders written to the files.}
        manifestUrl: {type: [string, 'null'], description: 'A link to `manifest.json`, which is written last.'}
        parts: {type: array, items: {$ref: '#/components/schemas/ExportPart'}}
        error:
          type: [object, 'null']
          required: [code, message]
          properties:
            code: {type: string, examples: [EXPORT_TIMED_OUT, EXPORT_TOO_LARGE, STORAGE_UNAVAILABLE, DIGEST_MISMATCH, INTERNAL]}
            message: {type: string}
      examples:
        - id: exp_1t4qhg781m000p7kpw1k443mef33h1
          status: COMPLETED
          statusUrl: https://orders.example.com/v1/exports/exp_1t4qhg781m000p7kpw1k443mef33h1
          eventsUrl: https://orders.example.com/v1/exports/exp_1t4qhg781m000p7kpw1k443mef33h1/events?token=…
          pollAfterSeconds: 0
          request: {format: jsonl, compression: gzip, callbackUrl: 'https://example.com/hooks', timeoutSeconds: 3600}
          createdAt: '2027-01-01T10:41:06.612Z'
          startedAt: '2027-01-01T10:41:06.612Z'
          updatedAt: '2027-01-01T10:41:06.701Z'
          finishedAt: '2027-01-01T10:41:06.701Z'
          expiresAt: '2027-01-08T10:41:06.701Z'
          snapshotAt: '2027-01-01T10:41:06.517Z'
          sequence: 2
          feedCursor: AT9LhwnPh14JAAAAAAAAAAIkcwWY
          state: {count: 1, digest: 58926b9f1e910df4}
          progress: {partsDone: 1, partsTotal: 1, partsReused: 0, records: 1}
          recordCount: 1
          deletedCount: 0
          digest: 58926b9f1e910df4
          manifestUrl: https://files.example.com/…
          parts:
            - {index: 0, kind: orders, status: READY, records: 1, bytes: 233,
              sha256: 0400ca561a2e41ee399b1a041ef55db4d9c80bcf8406ceaa275b83db49c6e29b, file: orders-00000.jsonl.gz,
              url: 'https://files.example.com/…', urlExpiresAt: '2027-01-01T10:56:07.000Z'}
          error: null
    ExportPart:
      type: object
      description: One file. A `READY` part never changes. `bytes` and `sha256` are of the bytes served.
      required: [index, kind, status, records, bytes]
      properties:
        index: {type: integer, minimum: 0}
        kind: {type: string, enum: [orders, deletions]}
        status:
          type: string
          enum: [PENDING, READY, FAILED, TIMED_OUT, NOT_WRITTEN]
          description: The parts that a cancelled export did not finish are `NOT_WRITTEN`.
        records: {type: integer, minimum: 0}
        bytes: {type: integer, minimum: 0}
        sha256: {type: string, pattern: '^[0-9a-f]{64}$'}
        file: {type: string, description: The name under which to save it., examples: [orders-00003.jsonl.gz]}
        url: {type: string, description: 'Presigned, so send no API key. Serves ranges.'}
        urlExpiresAt: {$ref: '#/components/schemas/Time'}
    WebhookType: {type: string, enum: [export.completed, export.failed, export.cancelled, ping, orders.changed, feed.reset]}
    WebhookEventType:
      type: string
      enum: [export.completed, export.failed, export.cancelled, order.created, order.updated, order.deleted]
    OrderWebhook:
      type: object
      description: A part of the feed. `feed.reset` says that the endpoint's cursor has expired, and has no events.
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [orders.changed, feed.reset]}
        timestamp: {$ref: '#/components/schemas/Time'}
        data:
          type: object
          required: [previousCursor, cursor, events]
          properties:
            previousCursor: {type: string, description: The `cursor` of the request before.}
            cursor: {$ref: '#/components/schemas/FeedCursor'}
            events: {type: array, items: {$ref: '#/components/schemas/WebhookEvent'}}
    WebhookEvent:
      type: object
      description: An `Event` of the feed whose `data` has only the endpoint's `fields`.
      required: [specversion, id, source, type, subject, time, datacontenttype, sequence, cursor, digest, data]
      properties:
        specversion: {type: string, enum: ['1.0']}
        id: {type: string}
        source: {type: string}
        type: {type: string, enum: [order.created, order.updated, order.deleted]}
        subject: {type: string, description: The order's id.}
        time: {$ref: '#/components/schemas/Time'}
        datacontenttype: {type: string, enum: [application/json]}
        sequence: {type: string, pattern: '^[0-9]{20}$'}
        cursor: {$ref: '#/components/schemas/FeedCursor'}
        digest: {$ref: '#/components/schemas/Digest'}
        previousstatus: {$ref: '#/components/schemas/Status'}
        action: {$ref: '#/components/schemas/Action'}
        actor: {$ref: '#/components/schemas/Actor'}
        data: {$ref: '#/components/schemas/PartialOrder'}
    Webhook:
      type: object
      description: A summary with no order data and no download link. A ping has no `data`.
      required: [type, timestamp]
      properties:
        type: {type: string, enum: [export.completed, export.failed, export.cancelled, ping]}
        timestamp: {$ref: '#/components/schemas/Time'}
        data:
          type: object
          required: [id, status, statusUrl, recordCount]
          properties:
            id: {type: string}
            status: {$ref: '#/components/schemas/ExportStatus'}
            statusUrl: {type: string}
            recordCount: {type: [integer, 'null']}
      examples:
        - type: export.completed
          timestamp: '2027-01-01T10:41:06.701Z'
          data: {id: exp_1t4qhg781m000p7kpw1k443mef33h1, status: COMPLETED,
            statusUrl: 'https://orders.example.com/v1/exports/exp_1t4qhg781m000p7kpw1k443mef33h1', recordCount: 1}
    CallbackSecret:
      type: object
      required: [secret]
      properties:
        secret: {type: string, pattern: '^whsec_'}
    WebhookEndpointInput:
      type: object
      required: [url]
      allOf: [{$ref: '#/components/schemas/WebhookEndpointPatch'}]
      examples:
        - {url: 'https://example.com/hooks/orderfeed', events: [export.completed]}
    WebhookEndpointPatch:
      type: object
      description: Null sets a field to its default.
      additionalProperties: false
      properties:
        url:
          type: string
          pattern: '^https?://.'
          description: Stored encrypted. Sending back the hidden form that was read keeps the URL.
        events:
          type: [array, 'null']
          minItems: 1
          maxItems: 100
          items: {$ref: '#/components/schemas/WebhookEventType'}
          description: The types to receive. The default is the three of exports. The four fields after `enabled` need an order event here.
        enabled: {type: [boolean, 'null'], description: The default is true.}
        cursor:
          type: [string, 'null']
          minLength: 1
          description: 'The feed cursor after which to send, or `oldest`, or `now`. A new endpoint starts at `now`. Null does not move an endpoint.'
        actions:
          type: [array, 'null']
          minItems: 1
          maxItems: 100
          items: {type: string, enum: ['*', create, edit, approval, payment, shipment, delivery, cancellation, refund, erasure, delete]}
          description: 'Sends only the events with these actions. The default is `["*"]`, for all.'
        fields:
          type: [array, 'null']
          minItems: 1
          maxItems: 100
          items: {type: string, minLength: 1}
          description: 'The top-level fields of each order, or `["*"]` for all. The default is `id`, `version`, `externalId` and `status`.'
        maxEvents: {type: [integer, 'null'], minimum: 1, maximum: 1000, description: The most events in one request. The default is 100.}
        lag: {type: [integer, 'null'], description: Ignored.}
        nextAttemptAt: {type: [string, 'null'], description: Ignored.}
        failureCount: {type: [integer, 'null'], description: Ignored.}
        failingSince: {type: [string, 'null'], description: Ignored.}
        lastError: {type: [string, 'null'], description: Ignored.}
        lastErrorAt: {type: [string, 'null'], description: Ignored.}
        id: {type: [string, 'null'], description: Ignored.}
        disabledReason: {type: [string, 'null'], description: Ignored.}
        createdAt: {type: [string, 'null'], description: Ignored.}
        updatedAt: {type: [string, 'null'], description: Ignored.}
      examples:
        - {enabled: false}
    WebhookEndpoint:
      type: object
      required: [id, url, events, enabled, createdAt, updatedAt]
      properties:
        id: {type: string}
        url: {type: string, description: 'Shows `***` for a user and password, a query, and a token in the path.'}
        events: {type: array, items: {$ref: '#/components/schemas/WebhookEventType'}}
        enabled: {type: boolean}
        disabledReason: {type: string, description: Set when the server disabled the endpoint.}
        secret: {type: string, pattern: '^whsec_', description: Returned only by creation and rotation.}
        cursor: {type: string, description: 'The `previousCursor` of the next request. Set only with order events, like the next five fields.'}
        actions: {type: array, items: {$ref: '#/components/schemas/Action'}, description: Unset if every action is sent.}
        fields: {type: array, items: {type: string}}
        maxEvents: {type: integer}
        lag: {type: integer, minimum: 0, description: How many of the feed's events are neither delivered nor passed over yet.}
        nextAttemptAt: {$ref: '#/components/schemas/Time'}
        failureCount: {type: integer, description: Failed attempts since the last success. A success clears it and the next three fields.}
        failingSince: {$ref: '#/components/schemas/Time'}
        lastError: {type: string, description: 'Why the last attempt failed, with the start of the receiver''s answer.'}
        lastErrorAt: {$ref: '#/components/schemas/Time'}
        createdAt: {$ref: '#/components/schemas/Time'}
        updatedAt: {$ref: '#/components/schemas/Time'}
    WebhookDelivery:
      type: object
      required: [id, url, type, status, attempts, nextAttemptAt, createdAt]
      properties:
        id: {type: string, description: The `webhook-id` of every attempt.}
        endpointId: {type: string, description: Unset for an export's `callbackUrl`.}
        exportId: {type: string}
        url: {type: string, description: 'Shows `***` for a user and password, a query, and a token in the path.'}
        type: {$ref: '#/components/schemas/WebhookType'}
        status: {type: string, enum: [PENDING, DELIVERED, FAILED]}
        attempts:
          type: array
          items:
            type: object
            required: [time, durationMs]
            properties:
              time: {$ref: '#/components/schemas/Time'}
              status: {type: integer, description: The receiver's HTTP status; unset when there was no answer.}
              durationMs: {type: integer}
              error: {type: string}
              response: {type: string, description: The start of the receiver's answer.}
        nextAttemptAt: {$ref: '#/components/schemas/TimeOrNull'}
        createdAt: {$ref: '#/components/schemas/Time'}
        previousCursor: {type: string, description: 'Set for `orders.changed` and `feed.reset`, like `cursor`.'}
        cursor: {$ref: '#/components/schemas/FeedCursor'}
        eventCount: {type: integer}
        body:
          description: What was sent. Only a read of one delivery has it, and order events only while the feed keeps them.
          oneOf: [{$ref: '#/components/schemas/Webhook'}, {$ref: '#/components/schemas/OrderWebhook'}]
      examples:
        - id: msg_1t4qhg7852000qj15z1rwjqxwdgg29
          exportId: exp_1t4qhg781m000p7kpw1k443mef33h1
          url: https://example.com/hooks
          type: export.completed
          status: DELIVERED
          attempts: [{time: '2027-01-01T10:41:06.734Z', status: 204, durationMs: 1}]
          nextAttemptAt: null
          createdAt: '2027-01-01T10:41:06.722Z'
    RedeliveriesInput:
      type: object
      additionalProperties: false
      properties:
        since: {$ref: '#/components/schemas/TimeInput'}
        endpointId: {type: [string, 'null'], minLength: 1, maxLength: 255, description: Only deliveries to this endpoint.}
    Redeliveries:
      type: object
      required: [count]
      properties:
        count: {type: integer, minimum: 0}
        skipped:
          type: [array, 'null']
          description: The endpoints whose failed deliveries were not sent again.
          items:
            type: object
            required: [endpointId, reason, count]
            properties:
              endpointId: {type: string}
              reason: {type: string, enum: [disabled, deleted]}
              count: {type: integer}
    ErasureInput:
      type: object
      description: Exactly one of the three fields. A value may not be empty or blank.
      additionalProperties: false
      minProperties: 1
      maxProperties: 1
      properties:
        customerId: {type: string, maxLength: 255, pattern: '^\s*\S'}
        email: {type: string, maxLength: 255, pattern: '^\s*\S', description: Matches in any letter case.}
        orderIds:
          type: array
          description: An id of which the tenant has no order is not counted.
          minItems: 1
          maxItems: 1000
          items: {type: string, pattern: '^ord_'}
      examples:
        - {customerId: c7}
    ErasurePreview:
      type: object
      required: [orderCount]
      properties:
        orderCount: {type: integer, minimum: 0, description: 'Includes deleted orders, and those that only once had the value.'}
    ErasureStatus: {type: string, enum: [QUEUED, RUNNING, COMPLETED]}
    Erasure:
      type: object
      description: It never shows the value that it was asked for.
      required: [id, status, by, actor, orderCount, waitingFor, createdAt, startedAt, completedAt]
      properties:
        id: {type: string}
        status: {$ref: '#/components/schemas/ErasureStatus'}
        by: {type: string, enum: [customerId, email, orderIds], description: The field that the request gave.}
        actor: {type: string, description: The id of the API key that asked for it.}
        orderCount: {type: integer, minimum: 0, description: 0 until the orders have been found.}
        waitingFor:
          type: array
          description: The places that are not clean yet. Empty once the erasure is completed.
          items:
            type: object
            required: [place, reason]
            properties:
              place: {type: string, enum: [orders, history, nats, exports, record]}
              reason: {type: string, description: A sentence for people.}
        createdAt: {$ref: '#/components/schemas/Time'}
        startedAt: {$ref: '#/components/schemas/TimeOrNull'}
        completedAt: {$ref: '#/components/schemas/TimeOrNull'}
    ErasurePage:
      type: object
      required: [items, page]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Erasure'}}
        page: {$ref: '#/components/schemas/PageInfo'}
    PageInfo:
      type: object
      required: [limit, hasMore, nextCursor, prevCursor, totalCount]
      properties:
        limit: {type: integer}
        hasMore: {type: boolean}
        nextCursor: {type: [string, 'null'], description: 'Null exactly when `hasMore` is false, except on the feed.'}
        prevCursor: {type: [string, 'null']}
        totalCount: {type: [integer, 'null'], description: Null unless `count=true`.}
    OrderPage:
      type: object
      required: [items, page]
      properties:
        items:
          type: array
          description: Tombstones come only with `includeDeleted` or `updatedSince`, and partial orders only with `fields`.
          items:
            anyOf: [{$ref: '#/components/schemas/OrderOrTombstone'}, {$ref: '#/components/schemas/PartialOrder'}]
        page: {$ref: '#/components/schemas/PageInfo'}
        feedCursor:
          type: string
          description: At or before the walk's first read, and exactly its position for a snapshot walk.
        updatedAsOf:
          type: string
          format: date-time
          description: The time of `feedCursor`. Polling with it as `updatedSince` gets every change that the walk may lack.
    OrderVersion:
      type: object
      description: An OrderOrTombstone. It has `action`, `actor` and `actorName` only if `include` asks for them.
      allOf: [{$ref: '#/components/schemas/OrderOrTombstone'}]
      properties:
        action: {$ref: '#/components/schemas/Action'}
        actor: {$ref: '#/components/schemas/Actor'}
        actorName: {type: string, description: 'The name of that API key, if it has one.'}
    VersionPage:
      type: object
      required: [items, page]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/OrderVersion'}}
        page: {$ref: '#/components/schemas/PageInfo'}
    ItemPage:
      type: object
      required: [items, page]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Item'}}
        page: {$ref: '#/components/schemas/PageInfo'}
    EventPage:
      type: object
      required: [items, page]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Event'}}
        page: {$ref: '#/components/schemas/PageInfo'}
    ExportPage:
      type: object
      required: [items, page]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Export'}}
        page: {$ref: '#/components/schemas/PageInfo'}
    WebhookEndpointPage:
      type: object
      required: [items, page]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/WebhookEndpoint'}}
        page: {$ref: '#/components/schemas/PageInfo'}
    WebhookDeliveryPage:
      type: object
      required: [items, page]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/WebhookDelivery'}}
        page: {$ref: '#/components/schemas/PageInfo'}
