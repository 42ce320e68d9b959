package contract

// ExportFormat is the file format of an export's parts.
type ExportFormat string

// The formats of an export.
const (
	FormatJSONL   ExportFormat = "jsonl"
	FormatCSV     ExportFormat = "csv"
	FormatParquet ExportFormat = "parquet"
	FormatXLSX    ExportFormat = "xlsx"
)

// ExportRows says what a row of CSV stands for.
type ExportRows string

// The kinds of rows.
const (
	RowsItems  ExportRows = "items"
	RowsOrders ExportRows = "orders"
)

// Compression is how an export's parts are compressed. Parquet compresses inside the file.
type Compression string

// The compressions of an export.
const (
	CompressionGzip Compression = "gzip"
	CompressionZstd Compression = "zstd"
	CompressionNone Compression = "none"
)

// ExportRequest is the body of POST /v1/exports. Every field is optional.
type ExportRequest struct {
	Format      ExportFormat `json:"format,omitempty"`
	Compression Compression  `json:"compression,omitempty"`
	Filter      ExportFilter `json:"filter,omitzero"`
	Fields      []string     `json:"fields,omitempty"`
	// Since is a feed cursor: only the orders changed after it are exported, with tombstones.
	Since string `json:"since,omitempty"`
	// AsOf is a feed cursor: the snapshot is taken there instead of at the head.
	AsOf           string `json:"asOf,omitempty"`
	CallbackURL    string `json:"callbackUrl,omitempty"`
	TimeoutSeconds int    `json:"timeoutSeconds,omitempty"`
	// EscapeFormulas set to false gives exact CSV for programs: its text is unchanged, and it has no byte-order mark.
	EscapeFormulas *bool `json:"escapeFormulas,omitempty"`
	// Rows is for CSV, which has a row for each item by default.
	Rows ExportRows `json:"rows,omitempty"`
	// SingleFile makes the export one part. JSON Lines and CSV are then not compressed by default. XLSX is always one part.
	SingleFile bool `json:"singleFile,omitempty"`
	// Announce set to false keeps the export from the webhook endpoints. CallbackURL still gets its webhook.
	Announce *bool `json:"announce,omitempty"`
}

// EscapesFormulas reports whether the request is for CSV that a spreadsheet will open.
func (r ExportRequest) EscapesFormulas() bool {
	return r.Format == FormatCSV && (r.EscapeFormulas == nil || *r.EscapeFormulas)
}

// ExportFilter narrows an export. A field that is also a parameter of the order list takes the same values.
type ExportFilter struct {
	// Status is comma-separated.
	Status     string `json:"status,omitempty"`
	CustomerID string `json:"customerId,omitempty"`
	FromDate   string `json:"fromDate,omitempty"`
	ToDate     string `json:"toDate,omitempty"`
	// PaidFrom and PaidTo limit paidAt, as FromDate and ToDate limit createdAt.
	PaidFrom string `json:"paidFrom,omitempty"`
	PaidTo   string `json:"paidTo,omitempty"`
	// Email matches in any letter case.
	Email string `json:"email,omitempty"`
	// SKU selects the orders that have such an item, each with all its items.
	SKU string `json:"sku,omitempty"`
}

// ExportStatus is where an export stands.
type ExportStatus string

// The statuses of an export. ExportPartial is running with some parts ready.
const (
	ExportQueued    ExportStatus = "QUEUED"
	ExportRunning   ExportStatus = "RUNNING"
	ExportPartial   ExportStatus = "PARTIAL"
	ExportCompleted ExportStatus = "COMPLETED"
	ExportFailed    ExportStatus = "FAILED"
	ExportCancelled ExportStatus = "CANCELLED"
)

// Finished reports whether the status is final.
func (s ExportStatus) Finished() bool {
	return s == ExportCompleted || s == ExportFailed || s == ExportCancelled
}

// Export is an export job. Each event of GET /v1/exports/{id}/events is the whole Export after a change.
type Export struct {
	ID               string         `json:"id"`
	Status           ExportStatus   `json:"status"`
	StatusURL        string         `json:"statusUrl"`
	EventsURL        string         `json:"eventsUrl"`
	PollAfterSeconds int            `json:"pollAfterSeconds"`
	Request          ExportRequest  `json:"request"`
	CreatedAt        Time           `json:"createdAt"`
	StartedAt        *Time          `json:"startedAt"`
	UpdatedAt        Time           `json:"updatedAt"`
	FinishedAt       *Time          `json:"finishedAt"`
	ExpiresAt        Time           `json:"expiresAt"`
	SnapshotAt       Time           `json:"snapshotAt"`
	Sequence         int64          `json:"sequence"`
	FeedCursor       string         `json:"feedCursor"`
	State            SnapshotState  `json:"state"`
	Progress         ExportProgress `json:"progress"`
	// RecordCount and Digest are those of the orders written to the files; DeletedCount counts the tombstones.
	RecordCount  *int64  `json:"recordCount"`
	DeletedCount *int64  `json:"deletedCount"`
	Digest       *Digest `json:"digest"`
	ManifestURL  *string `json:"manifestUrl"`
	// Parts are numbered as they become ready. The pending ones are an estimate of what is left.
	Parts []ExportPart `json:"parts"`
	Error *ExportError `json:"error"`
}

// ExportProgress counts what is ready.
type ExportProgress struct {
	PartsDone  int `json:"partsDone"`
	PartsTotal int `json:"partsTotal"`
	// PartsReused counts the ready parts that are copies from an earlier export. They keep their SHA256.
	PartsReused int   `json:"partsReused"`
	Records     int64 `json:"records"`
}

// PartKind says what a part holds.
type PartKind string

// The kinds of a part.
const (
	PartOrders    PartKind = "orders"
	PartDeletions PartKind = "deletions"
)

// PartStatus is where a part stands. A ready part never changes.
type PartStatus string

// The statuses of a part.
const (
	PartPending  PartStatus = "PENDING"
	PartReady    PartStatus = "READY"
	PartFailed   PartStatus = "FAILED"
	PartTimedOut PartStatus = "TIMED_OUT"
	// PartNotWritten is a part that a cancelled export did not finish.
	PartNotWritten PartStatus = "NOT_WRITTEN"
)

// ExportPart is one file of an export. Bytes and SHA256 are of the bytes served.
type ExportPart struct {
	Index   int        `json:"index"`
	Kind    PartKind   `json:"kind"`
	Status  PartStatus `json:"status"`
	Records int64      `json:"records"`
	Bytes   int64      `json:"bytes"`
	SHA256  string     `json:"sha256,omitempty"`
	// File is the name under which to save the part, as "orders-00003.jsonl.gz".
	File         string `json:"file,omitempty"`
	URL          string `json:"url,omitempty"`
	URLExpiresAt Time   `json:"urlExpiresAt,omitzero"`
}

// The codes of a failed export. CodeInternal may appear too.
const (
	CodeExportTimedOut     Code = "EXPORT_TIMED_OUT"
	CodeStorageUnavailable Code = "STORAGE_UNAVAILABLE"
	CodeDigestMismatch     Code = "DIGEST_MISMATCH"
	CodeExportTooLarge     Code = "EXPORT_TOO_LARGE"
)

// ExportError says why an export failed.
type ExportError struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// ManifestFormatVersion is the version of the Manifest and of the files that it lists.
const ManifestFormatVersion = 1

// Manifest is manifest.json, which is written beside the parts after all of them.
type Manifest struct {
	FormatVersion int            `json:"formatVersion"`
	ExportID      string         `json:"exportId"`
	Request       ExportRequest  `json:"request"`
	SnapshotAt    Time           `json:"snapshotAt"`
	Sequence      int64          `json:"sequence"`
	FeedCursor    string         `json:"feedCursor"`
	State         SnapshotState  `json:"state"`
	RecordCount   int64          `json:"recordCount"`
	DeletedCount  int64          `json:"deletedCount"`
	Digest        Digest         `json:"digest"`
	Parts         []ManifestPart `json:"parts"`
	// ByteOrderMark says that each file starts with one, as CSV for spreadsheets does.
	ByteOrderMark bool `json:"byteOrderMark"`
}

// ManifestPart is one file of a Manifest.
type ManifestPart struct {
	Index int      `json:"index"`
	Kind  PartKind `json:"kind"`
	File  string   `json:"file"`
	// Key is the object's key in the bucket.
	Key     string `json:"key"`
	Records int64  `json:"records"`
	Bytes   int64  `json:"bytes"`
	SHA256  string `json:"sha256"`
}
