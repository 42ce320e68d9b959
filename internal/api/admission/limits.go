// Package admission bounds what requests may hold at once, so that no tenant can exhaust a server or starve the others.
//
// Each Resource has a share for one tenant and a total for the process. Work takes what it needs through a Ticket
// before it starts. If there is no room it waits briefly, and is then refused with RATE_LIMITED.
package admission

import (
	"runtime"
	"time"
)

// Resource is something that work holds for a while. Work that needs several takes them in the order below, so that
// no two requests wait for each other.
type Resource int

const (
	// Requests counts the requests under way that are not Streams.
	Requests Resource = iota
	// Streams counts open streams and long polls.
	Streams
	// Bodies is the bytes of request bodies, from before they arrive.
	Bodies
	// StreamMemory is the bytes of events that streams have read and not yet sent.
	StreamMemory
	// SlowQueries counts the queries that may pass over much of a tenant's data.
	SlowQueries
	// LargeWork counts the large bodies and large reads that are being processed.
	LargeWork
	// Memory is the bytes that requests need to parse, commit, read and answer.
	Memory
	// HubMemory is the bytes of recent events that are kept for live readers.
	HubMemory
	// Compressors counts the answers that are being compressed. Each needs about 1 MiB.
	Compressors

	resourceCount
)

const (
	mib = 1 << 20

	// MaxWait is how long one request waits for room in all, so that a refusal comes within a second.
	MaxWait = 600 * time.Millisecond
	// activePeriod is how long a tenant counts as active after a request.
	activePeriod = time.Second
)

type limit struct {
	// label names the resource in metrics, and description in errors.
	label, description string
	share, total       int64
	// usesProcessor resources have a smaller share while other tenants are active.
	usesProcessor bool
}

// limits are described in docs/limits.md. One tenant's shares together keep a server under 512 MiB.
var limits = [resourceCount]limit{
	Requests:     {label: "requests", description: "requests under way", share: 1024, total: 4096},
	Streams:      {label: "streams", description: "open streams and long polls", share: 1500, total: 6000},
	Bodies:       {label: "bodies", description: "bytes of request bodies", share: 32 * mib, total: 96 * mib},
	SlowQueries:  {label: "slow_queries", description: "slow queries", share: 4, total: 16, usesProcessor: true},
	LargeWork:    {label: "large_work", description: "large bodies and reads", share: 4, total: 16, usesProcessor: true},
	Memory:       {label: "memory", description: "memory for requests", share: 112 * mib, total: 320 * mib},
	StreamMemory: {label: "stream_memory", description: "memory for streams", share: 56 * mib, total: 160 * mib},
	HubMemory:    {label: "hub_memory", description: "memory for recent events", share: 12 * mib, total: 64 * mib},
	Compressors:  {label: "compressors", description: "compressed answers", share: 16, total: 48},
}

// processorShare leaves half of the processors to the other tenants.
func processorShare() int64 { return int64(max(1, runtime.GOMAXPROCS(0)/2)) }
