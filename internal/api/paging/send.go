package paging

import (
	"net/http"
	"sync"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Send answers with a contract.Page whose items render appends, without decoding them.
func Send[Row any](w http.ResponseWriter, rows []Row, info contract.PageInfo, notes Notes, render func([]byte, Row) []byte) error {
	const opening = `{"items":[`
	empty, err := httpapi.Marshal(contract.Page[struct{}]{Items: []struct{}{}, Page: info, FeedCursor: notes.FeedCursor, UpdatedAsOf: notes.UpdatedAsOf})
	if err != nil {
		return err
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	json := append((*buffer)[:0], opening...)
	for i, row := range rows {
		if i > 0 {
			json = append(json, ',')
		}
		json = render(json, row)
	}
	*buffer = append(json, empty[len(opening):]...)
	httpapi.Send(w, idempotency.Response{Status: http.StatusOK, Body: *buffer})
	return nil
}
