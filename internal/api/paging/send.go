package paging

import (
	"net/http"
	"slices"
	"sync"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Send answers with a contract.Page whose items render appends, without decoding them.
func Send[Row any](w http.ResponseWriter, rows []Row, info contract.PageInfo, notes Notes, render func([]byte, Row) []byte) error {
	const opening = `{"items":[`
	empty, err := httpapi.Marshal(contract.Page[struct{}]{
		Items: []struct{}{}, Page: info, FeedCursor: notes.FeedCursor, UpdatedAsOf: notes.UpdatedAsOf,
	})
	if err != nil {
		return err
	}
	buffer := buffers.Get().(*[]byte)
	json := append((*buffer)[:0], opening...)
	for i, row := range rows {
		if i > 0 {
			json = append(json, ',')
		}
		json = render(json, row)
	}
	*buffer = append(json, empty[len(opening):]...)
	body := *buffer
	// A slow reader is charged for the length of its page, so it must not hold a much larger buffer.
	if cap(body) > 2*len(body) {
		body = slices.Clone(body)
		buffers.Put(buffer)
	} else {
		defer buffers.Put(buffer)
	}
	httpapi.Send(w, idempotency.Response{Status: http.StatusOK, Body: body})
	return nil
}
