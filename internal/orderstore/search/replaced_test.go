package search

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

func TestAnOldSnapshotIsTheSameWhetherOrNotItsReadsInOrderRunOutOfTime(t *testing.T) {
	store := openStore(t)
	log := churn(t, store, "shop")
	head, err := store.Head(t.Context(), "shop")
	must(t, err)
	busy := put(t, store, "shop", "", "")
	for i := range fewChanges {
		put(t, store, "shop", string(busy.ID()), fmt.Sprint(i))
	}
	walkAll := func() {
		random := rand.New(rand.NewPCG(3, 0))
		for range 100 {
			q := randomQuery(random, head, log)
			checkWalk(t, store, q, 1+random.IntN(40), answer(log, q))
		}
	}
	walkAll()
	const timeExpired = 50
	orderedReads := teststack.FailCommand(t, store.Store.DB, teststack.Always,
		bson.M{"failCommands": bson.A{"aggregate"}, "errorCode": timeExpired})
	walkAll()
	orderedReads.AwaitHits(1)
}
