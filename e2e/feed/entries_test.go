package feed_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

func TestTheLargestOrderIsPaidShippedAndRefundedAndItsEventsFlow(t *testing.T) {
	t.Parallel()
	c := start(t)
	var items, lines []string
	for i := range contract.MaxOrderItems {
		items = append(items, fmt.Sprintf(`{"sku":"A","quantity":%d,"unitPrice":"1.00"}`, schema.MaxInteger))
		lines = append(lines, fmt.Sprintf(`{"line":%d,"quantity":%d}`, i+1, schema.MaxInteger))
	}
	head := `{"currency":"GBP","items":[` + strings.Join(items, ",") + `],"note":"`
	body := head + strings.Repeat("x", contract.MaxOrderBytes-len(head)-len(`"}`)) + `"}`
	unchecked := *c
	unchecked.HTTP = http.DefaultClient
	path := unchecked.Do(http.MethodPost, "/v1/orders", body).Want(http.StatusCreated).Header.Get("Location")
	for _, step := range []string{"/payment", "/shipment", "/delivery"} {
		unchecked.Do(http.MethodPost, path+step, "").Want(http.StatusOK)
	}
	read := unchecked.Do(http.MethodPost, path+"/refunds", `{"amount":1,"items":[`+strings.Join(lines, ",")+`]}`).Want(http.StatusOK)
	unchecked.Do(http.MethodPut, path, string(read.Body)).Want(http.StatusOK)

	openStream(t, c, contract.MediaNDJSON, "").want(1, 5)
	viewNATS(t, c.NATS.URL).wantFeeds(0, c)
}
