package search

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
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
	failAggregations := func(mode string) (soFar int64) {
		const timeExpired = 50
		reply, err := store.Store.DB.Client().Database("admin").RunCommand(t.Context(), bson.D{
			{Key: "configureFailPoint", Value: "failCommand"}, {Key: "mode", Value: mode},
			{Key: "data", Value: bson.M{"failCommands": bson.A{"aggregate"}, "errorCode": timeExpired}},
		}).Raw()
		must(t, err)
		return reply.Lookup("count").AsInt64()
	}
	walkAll := func() {
		random := rand.New(rand.NewPCG(3, 0))
		for range 100 {
			q := randomQuery(random, head, log)
			checkWalk(t, store, q, 1+random.IntN(40), answer(log, q))
		}
	}
	walkAll()
	before := failAggregations("alwaysOn")
	defer func() {
		if failAggregations("off") == before {
			t.Error("no read went in order")
		}
	}()
	walkAll()
}
