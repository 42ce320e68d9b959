package contract

// Scope is a permission of an API key.
type Scope string

// The scopes of a key.
const (
	ScopeOrdersRead  Scope = "orders:read"
	ScopeOrdersWrite Scope = "orders:write"
	ScopeExports     Scope = "exports"
	ScopeWebhooks    Scope = "webhooks"
	ScopeErasures    Scope = "erasures"
)

// Scopes lists every Scope.
var Scopes = []Scope{ScopeOrdersRead, ScopeOrdersWrite, ScopeExports, ScopeWebhooks, ScopeErasures}

// Me answers GET /v1/me.
type Me struct {
	ServerID string  `json:"serverId"`
	Tenant   string  `json:"tenant"`
	Scopes   []Scope `json:"scopes"`
}

// Headers of idempotent writes.
const (
	HeaderIdempotencyKey     = "Idempotency-Key"
	HeaderIdempotentReplayed = "Idempotent-Replayed"
)
