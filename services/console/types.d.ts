// What the console reads of the API, and the shapes that its own modules share. The order is in order.d.ts.

type Scope = "orders:read" | "orders:write" | "exports" | "webhooks" | "erasures";

interface Me {
  tenant: string;
  scopes: Scope[];
}

interface Problem {
  code: string;
  message: string;
  details?: { field: string; reason: string }[];
  traceId?: string;
}

interface Page<T> {
  items: T[];
  page: { nextCursor: string | null; prevCursor: string | null };
  /** The console's own notes on a page. */
  remarks?: Remark[];
}

interface Remark {
  text: string;
  route?: string;
}

interface Head {
  count: number;
  digest: string;
  contentDigest: string;
  sequence: number;
  feedCursor: string;
}

interface Heartbeat {
  type: "heartbeat";
  cursor?: string;
}

interface Change {
  type: "order.created" | "order.updated" | "order.deleted";
  time: string;
  sequence: string;
  cursor: string;
  digest: string;
  previousstatus?: string;
  action?: string;
  data: Order;
}

interface Part {
  index: number;
  kind: string;
  status: string;
  records: number;
  bytes: number;
  sha256?: string;
  file?: string;
  url?: string;
  urlExpiresAt?: string;
}

interface ExportFilter {
  status?: string | string[];
  customerId?: string;
  email?: string;
  sku?: string;
  fromDate?: string;
  toDate?: string;
  paidFrom?: string;
  paidTo?: string;
}

interface Export {
  id: string;
  status: string;
  request: {
    format: string;
    compression: string;
    rows?: string;
    filter?: ExportFilter;
    fields?: string[];
    since?: string;
    callbackUrl?: string;
    escapeFormulas?: boolean;
  };
  createdAt: string;
  startedAt: string | null;
  finishedAt: string | null;
  expiresAt: string;
  snapshotAt: string;
  sequence: number;
  feedCursor: string;
  state: { count: number; digest: string; contentDigest: string | null };
  progress: { partsDone: number; partsTotal: number; records: number; partsReused?: number };
  recordCount: number | null;
  deletedCount: number | null;
  digest: string | null;
  eventsUrl: string;
  manifestUrl: string | null;
  parts: Part[];
  error: Problem | null;
}

interface Endpoint {
  id: string;
  url: string;
  events: string[];
  enabled: boolean;
  disabledReason?: string;
  secret?: string;
  createdAt: string;
  cursor?: string;
  actions?: string[];
  fields?: string[];
  maxEvents?: number;
  lag?: number;
  nextAttemptAt?: string;
  failureCount?: number;
  failingSince?: string;
  lastError?: string;
}

interface Redeliveries {
  count: number;
  skipped: { reason: string; count: number }[];
}

interface Attempt {
  time: string;
  status?: number;
  durationMs: number;
  error?: string;
  response?: string;
}

interface Delivery {
  id: string;
  endpointId?: string;
  exportId?: string;
  url: string;
  type: string;
  status: string;
  attempts: Attempt[];
  nextAttemptAt: string | null;
  createdAt: string;
  previousCursor?: string;
  cursor?: string;
  eventCount?: number;
  body?: { data?: { events?: Change[]; id?: string; status?: string; recordCount?: number | null } };
}

interface Erasure {
  id: string;
  status: string;
  by: "customerId" | "email" | "orderIds";
  orderCount: number;
  waitingFor: { place: string; reason: string }[];
  createdAt: string;
  completedAt: string | null;
}

/** What an element can hold. A string becomes a text node, and an absent value nothing. */
type Content = Node | string | false | null | undefined | Content[];

/** Query parameters. Empty ones are not sent. */
type Query = Record<string, string | null | undefined>;

interface ApiRequest {
  method?: string;
  body?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** A form's fields that are not empty. */
type Values = Record<string, string | undefined>;

/** Shows a message on the screen that it belongs to. */
type Say = (message: string, tone?: "good" | "warn" | "bad") => void;

/** What a dialog asks before an action. */
interface Question {
  title: string;
  effect: Content;
  fields?: Content;
  verb: string | ((values: Values) => string);
  danger?: boolean;
}

/** A question whose answer is a payment, a shipment or a refund. */
interface EntryQuestion extends Question {
  body: (values: Values) => object;
}

/** One visit to a screen. Its signal ends when the user leaves. A route is the part of the address after "#/". */
interface Visit {
  route: string;
  section: string;
  id: string;
  query: URLSearchParams;
  /** The route of the list that the screen belongs to, as the user left it. */
  back: string;
  me: Me;
  signal: AbortSignal;
  /** Shows another screen, unless the user has already left this one. */
  open: (route: string) => void;
  /** Adds a step to the tab's history, and stays on this screen. */
  moveTo: (route: string) => void;
  /** Scrolls to where the user left this list. */
  restoreScroll: () => void;
}

interface Column<T> {
  title: string;
  cell: (row: T) => Content;
  /**
   * "number" aligns right, "wrap" may take several lines, and "name" is kept narrow. On a phone, a row is a block with two
   * cells a line: "main" stands beside the first cell, "titled" shows the column's title, and "whole" takes a line.
   */
  style?: string;
}
