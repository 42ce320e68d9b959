// Package erasure keeps erasures in MongoDB: each request, the orders that it covers, and the places that it still waits
// for. The service that owns a place cleans it, through Store.Clean.
//
// A place is struck off only after it is clean, and cleaning is safe to repeat. So an instance may die anywhere, and an
// erasure is completed only when no place is left.
package erasure

import (
	"cmp"
	"slices"
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Erasure is one request and how far it has come.
type Erasure struct {
	ID     string                 `bson:"_id"`
	Tenant string                 `bson:"tenant"`
	Actor  string                 `bson:"actor"`
	By     string                 `bson:"by"`
	Status contract.ErasureStatus `bson:"status"`

	// SealedRequest is kept until the orders have been found, and Person until the erasure is completed.
	SealedRequest []byte `bson:"sealedRequest,omitempty"`
	Person        Person `bson:"person,omitempty"`
	OrderCount    int64  `bson:"orderCount"`
	// Through is a sequence by which every covered order was erased or deleted. The versions that were replaced up to it
	// are the ones to clean.
	Through int64 `bson:"through"`
	// Exports are those that hold the data and are not gone yet. They are known once ExportsFound is set.
	Exports      []string `bson:"exports,omitempty"`
	ExportsFound bool     `bson:"exportsFound,omitempty"`

	// Waiting lists the places that are not clean. Reasons says why, for those that were tried.
	Waiting []contract.ErasurePlace          `bson:"waiting,omitempty"`
	Reasons map[contract.ErasurePlace]string `bson:"reasons,omitempty"`

	CreatedAt   time.Time `bson:"createdAt"`
	StartedAt   time.Time `bson:"startedAt,omitempty"`
	CompletedAt time.Time `bson:"completedAt,omitempty"`
}

// place is how one contract.ErasurePlace is cleaned.
type place struct {
	name contract.ErasurePlace
	// after are the places that must be clean first. Until the history is, a new copy could be made from it.
	after []contract.ErasurePlace
	// pending is the reason before the first try, and failed the reason after a try that failed.
	pending, failed string
}

const failedInMongoDB = "The last try failed, and the server's log has the cause. It is tried again."

var places = []place{{
	name: contract.PlaceOrders, pending: "The orders are still to be found and erased.", failed: failedInMongoDB,
}, {
	name: contract.PlaceHistory, after: []contract.ErasurePlace{contract.PlaceOrders},
	pending: "The orders' earlier versions are still to be rewritten.", failed: failedInMongoDB,
}, {
	name: contract.PlaceNATS, after: []contract.ErasurePlace{contract.PlaceHistory},
	pending: "The orders' messages are still to be removed from the NATS stream.",
	failed:  "NATS cannot be reached, or refuses to remove messages. The orders service logs the cause and tries again.",
}, {
	name: contract.PlaceExports, after: []contract.ErasurePlace{contract.PlaceHistory},
	pending: "The export service has still to look for exports that hold the data.",
	failed:  "The files of an export could not be removed from S3. The export service logs the cause and tries again.",
}, {
	name: contract.PlaceRecord, after: []contract.ErasurePlace{contract.PlaceNATS, contract.PlaceExports},
	pending: "The erasure's own notes are removed last.", failed: failedInMongoDB,
}}

func placeNamed(name contract.ErasurePlace) place {
	return places[slices.IndexFunc(places, func(p place) bool { return p.name == name })]
}

// Show is the erasure as callers see it.
func (e Erasure) Show() contract.Erasure {
	shown := contract.Erasure{
		ID: e.ID, Status: e.Status, By: e.By, Actor: e.Actor, OrderCount: e.OrderCount, WaitingFor: []contract.ErasureWait{},
		CreatedAt: contract.NewTime(e.CreatedAt),
	}
	for _, p := range places {
		if slices.Contains(e.Waiting, p.name) {
			shown.WaitingFor = append(shown.WaitingFor, contract.ErasureWait{Place: p.name, Reason: cmp.Or(e.Reasons[p.name], p.pending)})
		}
	}
	if !e.StartedAt.IsZero() {
		shown.StartedAt = new(contract.NewTime(e.StartedAt))
	}
	if !e.CompletedAt.IsZero() {
		shown.CompletedAt = new(contract.NewTime(e.CompletedAt))
	}
	return shown
}
