package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	erasuresPath = "/v1/erasures"
	// Most erasures end within a second, and the others wait for minutes.
	firstErasurePoll, slowestErasurePoll = 50 * time.Millisecond, 5 * time.Second
)

// PreviewErasure counts the orders that an erasure would cover. It changes nothing.
func (c *Client) PreviewErasure(ctx context.Context, request contract.ErasureRequest) (contract.ErasurePreview, error) {
	return write[contract.ErasurePreview](ctx, c, http.MethodPost, "/v1/erasure-previews", request, nil)
}

// CreateErasure starts an erasure and returns at once. It cannot be cancelled or undone.
func (c *Client) CreateErasure(
	ctx context.Context, request contract.ErasureRequest, opts ...CallOption,
) (contract.Erasure, error) {
	return write[contract.Erasure](ctx, c, http.MethodPost, erasuresPath, request, opts)
}

// GetErasure reads an erasure.
func (c *Client) GetErasure(ctx context.Context, id string) (contract.Erasure, error) {
	return get[contract.Erasure](ctx, c, erasuresPath+"/"+url.PathEscape(id), nil)
}

// ErasureQuery filters the list of erasures.
type ErasureQuery struct {
	Paging
	Status contract.ErasureStatus
}

// Erasures yields the tenant's erasures, newest first.
func (c *Client) Erasures(ctx context.Context, q ErasureQuery) iter.Seq2[contract.Erasure, error] {
	return items[contract.Erasure](ctx, c, erasuresPath, q.query(map[string]string{"status": string(q.Status)}))
}

// WatchErasure polls an erasure and yields each answer, until it is completed.
func (c *Client) WatchErasure(ctx context.Context, id string) iter.Seq2[contract.Erasure, error] {
	return sequence(func(emit func(contract.Erasure) error) error {
		for pause := firstErasurePoll; ; pause = min(pause+pause/4, slowestErasurePoll) {
			erasure, err := c.GetErasure(ctx, id)
			if err != nil {
				return err
			}
			if err := emit(erasure); err != nil || erasure.Status == contract.ErasureCompleted {
				return err
			}
			if err := sleep(ctx, pause); err != nil {
				return err
			}
		}
	})
}

// WaitErasure returns an erasure once it is completed. That can take an hour or more, while exports expire.
func (c *Client) WaitErasure(ctx context.Context, id string) (erasure contract.Erasure, err error) {
	for erasure, err = range c.WatchErasure(ctx, id) {
	}
	return erasure, err
}
