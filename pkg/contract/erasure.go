package contract

// MaxErasureOrderIDs is the most orders that one erasure may name by id.
const MaxErasureOrderIDs = 1000

// ErasureRequest is the body of POST /v1/erasures and of POST /v1/erasure-previews. Exactly one field must be set.
type ErasureRequest struct {
	CustomerID string `json:"customerId,omitempty"`
	// Email matches in any letter case. Spaces around it do not count.
	Email    string   `json:"email,omitempty"`
	OrderIDs []string `json:"orderIds,omitempty"`
}

// ErasurePreview tells what an erasure would cover now.
type ErasurePreview struct {
	// OrderCount includes deleted orders, and orders that only once had the value.
	OrderCount int64 `json:"orderCount"`
}

// ErasureStatus is where an erasure stands. An erasure never fails: it waits until it can go on.
type ErasureStatus string

// The statuses of an erasure.
const (
	ErasureQueued    ErasureStatus = "QUEUED"
	ErasureRunning   ErasureStatus = "RUNNING"
	ErasureCompleted ErasureStatus = "COMPLETED"
)

// Erasure is a job that removes the personal data of some orders from every copy that the server holds. It never shows
// the value that it was asked for.
type Erasure struct {
	ID     string        `json:"id"`
	Status ErasureStatus `json:"status"`
	// By is the name of the field that the request gave.
	By string `json:"by"`
	// Actor is the id of the API key that asked for it.
	Actor string `json:"actor"`
	// OrderCount is 0 until the orders have been found.
	OrderCount int64 `json:"orderCount"`
	// WaitingFor lists the places that are not clean yet. It is empty once the erasure is completed.
	WaitingFor  []ErasureWait `json:"waitingFor"`
	CreatedAt   Time          `json:"createdAt"`
	StartedAt   *Time         `json:"startedAt"`
	CompletedAt *Time         `json:"completedAt"`
}

// ErasurePlace is a place in which the server keeps copies of orders.
type ErasurePlace string

// The places that an erasure cleans. NATS and the exports are cleaned side by side, and the others in this order.
const (
	PlaceOrders  ErasurePlace = "orders"
	PlaceHistory ErasurePlace = "history"
	PlaceNATS    ErasurePlace = "nats"
	PlaceExports ErasurePlace = "exports"
	PlaceRecord  ErasurePlace = "record"
)

// ErasureWait is a place that is not clean yet, with a sentence that says why.
type ErasureWait struct {
	Place  ErasurePlace `json:"place"`
	Reason string       `json:"reason"`
}
