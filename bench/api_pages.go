package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/orderfeed/orderfeed/pkg/client"
)

const pageClients = 8

func init() {
	scenarios["pages"] = scenario{
		about: "pages of 100 over HTTP, beside a plain Go handler",
		run:   runPages,
	}
}

func runPages(ctx context.Context, r *rig) error {
	d, ours, err := serving(ctx, r.seeded, "orders")
	if err != nil {
		return err
	}
	plain, err := d.serveChild(ctx, "plain-api")
	if err != nil {
		return err
	}
	rates, err := alternate(func() (outcome, error) { return walkPages(ctx, d, ours, "", pageClients, r.Duration/rounds) },
		func() (outcome, error) { return walkPages(ctx, d, plain, "", pageClients, r.Duration/rounds) })
	if err != nil {
		return err
	}
	reportRate("pages of 100, 8 clients", rates[0].perSecond, "plain handler", rates[1].perSecond)

	var last string
	for page, err := range ours.sdk.OrderPagesRaw(ctx, client.OrderQuery{Paging: client.Paging{Limit: 100}}) {
		if err != nil {
			return err
		}
		if page.Page.HasMore {
			last = *page.Page.NextCursor
		}
	}
	repeat := func(cursor string) func() (outcome, error) {
		return func() (outcome, error) {
			return load(ctx, 1, r.Duration/2/rounds, func(ctx context.Context, _ int) error {
				return fetch(ctx, http.MethodGet, ours.url+"/v1/orders?limit=100&cursor="+cursor, d.key, nil, nil)
			})
		}
	}
	ends, err := alternate(repeat(last), repeat(""))
	if err == nil {
		reportWithin("the last page, median", ends[0].percentile(50), "the first", ends[1].percentile(50))
	}
	return err
}

// walkPages has each client follow a list's cursors, starting again at its end.
func walkPages(
	ctx context.Context, d *deployment, at *server, query string, clients int, duration time.Duration,
) (outcome, error) {
	cursors, pages := make([]string, clients), make([]bytes.Buffer, clients)
	return load(ctx, clients, duration, func(ctx context.Context, i int) error {
		url := fmt.Sprintf("%s/v1/orders?limit=100&cursor=%s%s", at.url, cursors[i], query)
		err := fetch(ctx, http.MethodGet, url, d.key, nil, &pages[i])
		// Decoding whole pages would measure the client, which shares the machine.
		tail := pages[i].Bytes()[max(0, bytes.LastIndex(pages[i].Bytes(), []byte(`"page":`))):]
		_, rest, _ := bytes.Cut(tail, []byte(`"nextCursor":"`))
		cursor, _, _ := bytes.Cut(rest, []byte(`"`))
		cursors[i] = string(cursor)
		return err
	})
}
