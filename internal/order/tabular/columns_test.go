package tabular

import (
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

func TestCSVStartsWithTheReleasedColumnsAndHasNoNameTwice(t *testing.T) {
	const released = "id,version,externalId,customerId,status,currency,lineNumber,sku,name,quantity,unitPrice,lineTotal,total," +
		"shippingName,shippingLine1,shippingLine2,shippingCity,shippingRegion,shippingPostalCode,shippingCountry," +
		"deliveryDate,note,metadata,approvedAt,paidAt,shippedAt,deliveredAt,cancelledAt,createdAt,updatedAt"
	header := string(NewCSV(schema.LiveFields(nil), contract.RowsItems, false).AppendHeader(nil))
	if !strings.HasPrefix(header, released) {
		t.Errorf("the header is %s", header)
	}
	seen := map[string]bool{}
	for name := range strings.SplitSeq(strings.ToLower(header), ",") {
		if seen[name] {
			t.Errorf("two columns have the name %s", name)
		}
		seen[name] = true
	}
}
