package postgres

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/replica"
)

// A staged order that the tables cannot hold waits as text in orderfeed_staging_refused, until the swap refuses it.
const (
	dropStage = "DROP TABLE IF EXISTS @orderfeed_staging, @orderfeed_staging_items, @orderfeed_staging_refused;"

	createRefused = `CREATE TABLE @orderfeed_staging_refused (
		id text COLLATE "C" PRIMARY KEY, version bigint NOT NULL, data text NOT NULL)`
)

func (x *tx) NewStage(ctx context.Context) error {
	x.adopted = false
	statements := dropStage
	for _, t := range tables { // The swap would have to wait for a vacuum of the stage.
		statements += t.create(t.stage) + fmt.Sprintf("ALTER TABLE @%s SET (autovacuum_enabled = off);", t.stage)
	}
	return x.exec(ctx, statements+createRefused)
}

func (x *tx) DropStage(ctx context.Context) error {
	x.stagedContent = nil
	return x.exec(ctx, dropStage)
}

func (x *tx) Stage(ctx context.Context, records []replica.Record) error {
	x.encoder.reset()
	var json []byte
	for _, record := range records {
		json = append(json[:0], record.Data...)
		if _, err := x.encoder.add(record.ID, json, contract.ContentDigest(json)); err != nil {
			const keep = "INSERT INTO @orderfeed_staging_refused VALUES ($1, $2, $3)"
			if err := x.exec(ctx, keep, record.ID, record.Version, record.Data); err != nil {
				return err
			}
		}
	}
	if err := x.copyToStage(ctx, ordersTable, x.encoder.orders); err != nil {
		return err
	}
	return x.copyToStage(ctx, itemsTable, x.encoder.items)
}

func (x *tx) copyToStage(ctx context.Context, of table, rows tuples) error {
	data := io.MultiReader(strings.NewReader(copyHeader), bytes.NewReader(rows), strings.NewReader(copyTrailer))
	return x.copyFrom(ctx, fmt.Sprintf("COPY @%s (%s) FROM STDIN (FORMAT binary)", of.stage, names("", of.columns)), data)
}
