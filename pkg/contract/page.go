package contract

// Sizes of a page.
const (
	DefaultPageLimit = 50
	MaxPageLimit     = 1000
)

// Page is one page of any collection.
type Page[T any] struct {
	Items []T      `json:"items"`
	Page  PageInfo `json:"page"`
	// FeedCursor is set on lists of orders: the feed from here holds every change that the walk may lack.
	FeedCursor string `json:"feedCursor,omitempty"`
	// UpdatedAsOf is the time of FeedCursor. Polling with it as updatedSince gets every change that the walk may lack.
	UpdatedAsOf string `json:"updatedAsOf,omitempty"`
}

// PageInfo says how a walk goes on. A page may be short; only HasMore ends a walk.
type PageInfo struct {
	Limit      int     `json:"limit"`
	HasMore    bool    `json:"hasMore"`
	NextCursor *string `json:"nextCursor"`
	PrevCursor *string `json:"prevCursor"`
	TotalCount *int64  `json:"totalCount"`
}
