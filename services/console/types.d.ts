// What the console reads of the API, and the shapes that its own modules share. The order is in order.d.ts.

type Scope = "orders:read" | "orders:write" | "exports" | "webhooks";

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

interface Export {
  id: string;
  status: string;
  request: {
    format: string;
    compression: string;
    filter?: Record<string, string>;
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
  progress: { partsDone: number; partsTotal: number; records: number };
  digest: string | null;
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
}

interface Attempt {
  time: string;
  status?: number;
  durationMs: number;
  error?: string;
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
}

/** What an element can hold. A string becomes a text node, and an absent value nothing. */
type Content = Node | string | false | null | undefined | Content[];

/** Query parameters. Empty ones are not sent. */
type Query = Record<string, string | null | undefined>;

/** One visit to a screen. Its signal ends when the user leaves. */
interface Visit {
  id: string;
  query: URLSearchParams;
  /** The route of the list that the screen belongs to, as the user left it. */
  back: string;
  me: Me;
  signal: AbortSignal;
}

interface Column<T> {
  title: string;
  cell: (row: T) => Content;
  /** "number" aligns right, "wide" hides on a phone, "wrap" may take several lines. */
  style?: string;
}
