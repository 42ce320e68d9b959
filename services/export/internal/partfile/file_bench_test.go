package partfile

import (
	"testing"

	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/order/sample"
)

// BenchmarkTable gives the time for an order, from its stored form to an uncompressed file.
func BenchmarkTable(b *testing.B) {
	var versions []codec.Version
	for batch := range sample.Batches(1, 10_000) {
		for _, order := range batch {
			order.ID, order.Version, order.UpdatedAt, order.Total = ids.New("ord_"), 1, order.CreatedAt, "123.45"
			versions = append(versions, encode(order))
		}
	}
	for format := range tableReaders {
		b.Run(string(format), func(b *testing.B) {
			for done := 0; done < b.N; done += len(versions) {
				file := newTable(format)
				for _, version := range versions[:min(len(versions), b.N-done)] {
					file.Add(version, 0)
				}
				if _, err := file.Finish(); err != nil {
					b.Fatal(err)
				}
				file.Recycle()
			}
		})
	}
}
