package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

const exportsPath = "/v1/exports"

func exportPath(id string) string { return exportsPath + "/" + url.PathEscape(id) }

// CreateExport starts an export and returns at once.
func (c *Client) CreateExport(
	ctx context.Context, request contract.ExportRequest, opts ...CallOption,
) (contract.Export, error) {
	return write[contract.Export](ctx, c, http.MethodPost, exportsPath, request, opts)
}

// GetExport reads an export, with fresh download links.
func (c *Client) GetExport(ctx context.Context, id string) (contract.Export, error) {
	return get[contract.Export](ctx, c, exportPath(id), nil)
}

// CancelExport stops an export that has not ended.
func (c *Client) CancelExport(ctx context.Context, id string, opts ...CallOption) (contract.Export, error) {
	return write[contract.Export](ctx, c, http.MethodPost, exportPath(id)+"/cancellation", nil, opts)
}

// DeleteExport removes an export and its files.
func (c *Client) DeleteExport(ctx context.Context, id string, opts ...CallOption) error {
	return c.Do(ctx, http.MethodDelete, exportPath(id), nil, nil, nil, opts...)
}

// ExportQuery filters the list of exports.
type ExportQuery struct {
	Paging
	Status contract.ExportStatus
}

// Exports yields the tenant's exports.
func (c *Client) Exports(ctx context.Context, q ExportQuery) iter.Seq2[contract.Export, error] {
	return items[contract.Export](ctx, c, exportsPath, q.query(map[string]string{"status": string(q.Status)}))
}
