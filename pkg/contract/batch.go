package contract

// OnExisting says what a batch does with an order that the tenant has already.
type OnExisting string

// The values of a batch's onExisting.
const (
	OnExistingRefuse OnExisting = "refuse"
	OnExistingUpdate OnExisting = "update"
)

// BatchResponse answers POST /v1/order-batches with a result for each order, in input order.
type BatchResponse struct {
	Results []BatchResult `json:"results"`
}

// BatchResult has status 201 and the new order's ID, which a dry run lacks; 200 and the ID of the order that was there
// already; or an Error.
type BatchResult struct {
	Status int    `json:"status"`
	ID     string `json:"id,omitempty"`
	// Updated says that the order which was there has been replaced.
	Updated bool   `json:"updated,omitempty"`
	Error   *Error `json:"error,omitempty"`
}
