package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/integrity"
	"github.com/orderfeed/orderfeed/internal/storage/dbformat"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

type checkCommand struct {
	Operator `embed:""`

	Tenant string `placeholder:"NAME" help:"Check only this tenant."`
	Repair bool   `help:"Accept what is stored, work out the digests anew, and make every reader of a repaired tenant reload."`
}

type checkResult struct {
	integrity.Report
	Repaired bool `json:"repaired"`
}

func (*checkCommand) Help() string {
	return "It reads every order in MongoDB, names those that were changed from outside, and exits with 1 if a digest is wrong. " +
		"The servers may go on running."
}

func (c *checkCommand) Run(ctx context.Context, out *terminal.Terminal) error {
	return c.withDatabase(ctx, func(db *mongo.Database) error {
		store, err := c.openStore(ctx, db)
		if err != nil {
			return err
		}
		tenants, err := integrity.Tenants(ctx, store)
		if err != nil {
			return err
		}
		if c.Tenant != "" {
			if !slices.Contains(tenants, c.Tenant) {
				return fmt.Errorf("database %s has no tenant %q", db.Name(), c.Tenant)
			}
			tenants = []string{c.Tenant}
		}
		if len(tenants) == 0 {
			out.Notef("Database %s has no orders.", db.Name())
		}
		var failures error
		for _, tenant := range tenants {
			err := c.checkTenant(ctx, store, tenant, out)
			if mongodb.Unavailable(err) || ctx.Err() != nil {
				return err
			}
			failures = errors.Join(failures, err)
		}
		return failures
	})
}

// openStore upgrades the database only for a repair, as that stops the servers of an earlier release.
func (c *checkCommand) openStore(ctx context.Context, db *mongo.Database) (*orderstore.Store, error) {
	if c.Repair {
		return app.OpenOrders(ctx, db, slog.Default())
	}
	format, err := dbformat.Read(ctx, db)
	if err != nil {
		return nil, err
	}
	if format < dbformat.Current {
		return nil, fmt.Errorf("the database has format %d, which records no content; start this release's server to upgrade it", format)
	}
	return orderstore.Open(ctx, db)
}

func (c *checkCommand) checkTenant(ctx context.Context, store *orderstore.Store, tenant string, out *terminal.Terminal) error {
	report, err := integrity.Check(ctx, store, tenant)
	if err != nil {
		return err
	}
	result := checkResult{Report: report}
	var failure error
	if len(report.Faults) > 0 && c.Repair {
		failure = integrity.Repair(ctx, store, report)
		result.Repaired = failure == nil
	} else if len(report.Faults) > 0 {
		failure = fmt.Errorf("tenant %s is not as it was committed; put back what was changed, or accept it with --repair", tenant)
	}
	if !out.Tables {
		return cmp.Or(out.JSON(result), failure)
	}
	result.show(out)
	return failure
}

func (r checkResult) show(out *terminal.Terminal) {
	if len(r.Faults) == 0 {
		out.Printf("%s: %d orders are as committed (digest %s, content digest %s).",
			r.Tenant, r.Stored.Count, r.Stored.Digest, r.Stored.ContentDigest)
		return
	}
	out.Printf("%s:", r.Tenant)
	for _, line := range slices.Concat(r.Faults, r.Changed.First) {
		out.Printf("  %s", line)
	}
	if unnamed := r.Changed.Count - int64(len(r.Changed.First)); unnamed > 0 {
		out.Printf("  and %d more", unnamed)
	}
	if r.Repaired {
		out.Printf("  Repaired. Its readers now reload.")
	}
}
