package main

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"net/http"
	"os"

	_ "modernc.org/sqlite" // the driver that sync uses

	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() { children["sync-script"] = runSyncScript }

// runSyncScript is the loop that integrators write, written well: it keeps each order's bytes, and commits a page of
// prepared upserts with its cursor. It has sync's driver, journal and durability.
func runSyncScript(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx) // the driver would start a goroutine for each statement
	db, err := sql.Open("sqlite", os.Args[1]+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)")
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, `
		CREATE TABLE IF NOT EXISTS orders (id TEXT PRIMARY KEY, version INTEGER NOT NULL, data TEXT NOT NULL);
		CREATE TABLE IF NOT EXISTS checkpoint AS SELECT NULL AS cursor`)
	if err != nil {
		return err
	}
	return eachScriptPage(ctx, func(page contract.Page[json.RawMessage]) error { return upsertPage(ctx, db, page) })
}

// eachScriptPage reads pages of 1,000 orders over one connection. If the script's second argument is a cursor, they are
// the changes after it, and otherwise all orders.
func eachScriptPage(ctx context.Context, store func(contract.Page[json.RawMessage]) error) error {
	path, cursor := "/v1/orders", ""
	fromFeed := len(os.Args) > 2
	if fromFeed {
		path, cursor = "/v1/changes", os.Args[2]
	}
	pages, key := os.Getenv("ORDERFEED_URL")+path+"?limit=1000&cursor=", os.Getenv("ORDERFEED_API_KEY")
	var body bytes.Buffer
	for {
		if err := fetch(ctx, http.MethodGet, pages+cursor, key, nil, &body); err != nil {
			return err
		}
		page, err := decodeScriptPage(body.Bytes(), fromFeed)
		if err != nil {
			return err
		}
		if err := store(page); err != nil || !page.Page.HasMore {
			return err
		}
		cursor = *page.Page.NextCursor
	}
}

func decodeScriptPage(body []byte, fromFeed bool) (orders contract.Page[json.RawMessage], err error) {
	if !fromFeed {
		err = json.Unmarshal(body, &orders)
		return orders, err
	}
	var events contract.Page[struct{ Data json.RawMessage }]
	err = json.Unmarshal(body, &events)
	orders.Page = events.Page
	for _, event := range events.Items {
		orders.Items = append(orders.Items, event.Data)
	}
	return orders, err
}

func upsertPage(ctx context.Context, db *sql.DB, page contract.Page[json.RawMessage]) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	upsert, err := tx.PrepareContext(ctx, `INSERT INTO orders VALUES (?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET version = excluded.version, data = excluded.data WHERE excluded.version > version`)
	if err != nil {
		return err
	}
	defer upsert.Close()
	for _, data := range page.Items {
		var order struct {
			ID      string `json:"id"`
			Version int64  `json:"version"`
		}
		if err := json.Unmarshal(data, &order); err != nil {
			return err
		}
		if _, err := upsert.ExecContext(ctx, order.ID, order.Version, string(data)); err != nil {
			return err
		}
	}
	if _, err := tx.ExecContext(ctx, "UPDATE checkpoint SET cursor = ?", page.Page.NextCursor); err != nil {
		return err
	}
	return tx.Commit()
}
