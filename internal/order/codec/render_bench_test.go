package codec

import (
	"testing"

	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/order/sample"
)

// Many different orders keep the branch predictor from learning them, as it cannot in an export.
func BenchmarkRender(b *testing.B) {
	var versions []Version
	for batch := range sample.Batches(1, 5000) {
		for _, order := range batch {
			order.ID, order.Version, order.UpdatedAt, order.Total = ids.New("ord_"), 1, order.CreatedAt, "123.45"
			versions = append(versions, Encode(&order, Header{Tenant: "shop"}))
		}
	}
	var json []byte
	for i := 0; b.Loop(); i++ {
		version := versions[i%len(versions)]
		json = version.AppendJSON(json[:0])
		version.Digest()
	}
}
