package lease

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/base/background"
)

// Lead runs work on one instance at a time, until ctx ends. When the leader dies, another starts within about term.
//
// The role is a background job, and an error from work is its failure. Work that runs for long must call
// background.Progress, or be a background.Loop itself.
func Lead(
	ctx context.Context, log *slog.Logger, db *mongo.Database, role string, term time.Duration,
	work func(context.Context) error,
) {
	background.Loop(ctx, log, role, term/10, nil, func(ctx context.Context) error { return LeadOnce(ctx, db, role, term, work) })
}

// LeadOnce runs work in the role, or returns background.ErrStandby if another instance has the role.
func LeadOnce(ctx context.Context, db *mongo.Database, role string, term time.Duration, work func(context.Context) error) error {
	leaders, byRole := db.Collection("leaders"), bson.M{"_id": role}
	create := bson.M{"$setOnInsert": byRole}
	if _, err := leaders.UpdateOne(ctx, byRole, create, options.UpdateOne().SetUpsert(true)); err != nil {
		return fmt.Errorf("create the leader's record: %w", err)
	}
	lease, _, err := Claim[struct{}](ctx, leaders, byRole, nil, term)
	if err != nil {
		return err
	}
	if lease == nil {
		return background.ErrStandby
	}
	defer lease.Release(ctx)
	return lease.Hold(ctx, work)
}
