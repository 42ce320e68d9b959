package main

import (
	"context"
	"fmt"
	"net/http"

	"github.com/orderfeed/orderfeed/e2e/upgrade/fixture"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// withCallback asks for an export that may take a week and then calls a URL with a password.
const withCallback = `{"timeoutSeconds":604800,"callbackUrl":"` + receiverWithPassword + `/callback?token=t0ken"}`

func completed(export contract.Export) bool { return export.Status == contract.ExportCompleted }

// export starts an export of Shop, and records it once it has reached a state.
func (r *recorder) export(
	ctx context.Context, name, body string, reached func(contract.Export) bool,
) (fixture.Export, error) {
	request := fixture.Request{
		Tenant: fixture.Shop, Method: http.MethodPost, Path: "/v1/exports", IdempotencyKey: name, Body: body,
	}
	export, err := fixture.Call[contract.Export](ctx, r.api, request)
	if err != nil {
		return fixture.Export{}, err
	}
	err = await(ctx, "the export "+name, func() (bool, error) {
		export, err = fixture.Call[contract.Export](ctx, r.api, fixture.Get(fixture.Shop, "/v1/exports/"+export.ID))
		return reached(export), err
	})
	if err != nil {
		return fixture.Export{}, err
	}
	files, err := fixture.ExportFiles(ctx, export)
	return fixture.Export{ID: export.ID, FeedCursor: export.FeedCursor, Request: request, Files: files}, err
}

func (r *recorder) finishExports(ctx context.Context) error {
	for _, format := range []string{"jsonl", "csv", "parquet"} {
		export, err := r.export(ctx, format, fmt.Sprintf(`{"format":%q}`, format), completed)
		if err != nil {
			return err
		}
		r.Finished = append(r.Finished, export)
	}
	live, err := r.api.Walk(ctx, fixture.Shop, "/v1/orders")
	r.ExportedOrders = live.Items
	return err
}

func (r *recorder) leaveExportUnannounced(ctx context.Context) (err error) {
	r.Unannounced, err = r.export(ctx, "unannounced", withCallback, completed)
	return err
}

func (r *recorder) leaveExportUnfinished(ctx context.Context) (err error) {
	r.uploadsLeft.Store(1)
	r.Unfinished, err = r.export(ctx, "unfinished", withCallback, func(export contract.Export) bool {
		return export.Progress.PartsDone == 1 && r.uploadsLeft.Load() < 0
	})
	return err
}
