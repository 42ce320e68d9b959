package delta

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// statsFields are the fields by which engines can skip files. Users' text is left out, as the log must hold no personal
// data. So are amounts: some engines read their bounds as floats, and would then skip a file that has a matching row.
var statsFields = schema.Order.Where(func(field *schema.Field) bool {
	kinds := []schema.Kind{schema.Time, schema.Date, schema.Integer, schema.Choice, schema.Currency}
	return field == schema.ID || !field.Personal && slices.Contains(kinds, field.Kind)
})

// statsColumns names the columns of a table whose statistics engines should use. deltalake 1.5 overlooks every column
// after a struct of which no field is named. So a struct's fields that are not personal are named too.
func statsColumns(columns columnType) (names []string) {
	for _, c := range columns.Fields {
		field := schema.Order.Field(c.Name)
		if slices.Contains(statsFields, field) {
			names = append(names, c.Name)
		}
		if field == nil || field.Kind != schema.Object {
			continue
		}
		for _, inner := range c.Type.Fields {
			if known := field.Type.Field(inner.Name); known != nil && !known.Personal {
				names = append(names, c.Name+"."+inner.Name)
			}
		}
	}
	return names
}

// hasAllStats is false for a file that an earlier release added with statistics for fewer columns. It must not stay, as
// deltalake 1.5 drops a file's rows under a filter on a column that statsColumns names and the file has nothing for.
func hasAllStats(file addedFile) bool {
	var stats fileStats
	if json.Unmarshal([]byte(file.Stats), &stats) != nil {
		return false
	}
	return !slices.ContainsFunc(statsFields, func(field *schema.Field) bool {
		_, counted := stats.NullCount[field.Name]
		return !counted
	})
}

// fileStats has an entry in each map for a column. One that is all null has no bounds.
type fileStats struct {
	NumRecords int64                      `json:"numRecords"`
	MinValues  map[string]json.RawMessage `json:"minValues"`
	MaxValues  map[string]json.RawMessage `json:"maxValues"`
	NullCount  map[string]int64           `json:"nullCount"`
}

// statsOf takes the statistics from a file's footer.
func statsOf(file *parquet.File) fileStats {
	stats := fileStats{
		NumRecords: file.NumRows(),
		MinValues:  map[string]json.RawMessage{}, MaxValues: map[string]json.RawMessage{}, NullCount: map[string]int64{},
	}
	for _, field := range statsFields {
		leaf, found := file.Schema().Lookup(field.Name)
		if !found {
			stats.NullCount[field.Name] = stats.NumRecords
			continue
		}
		var bounds []parquet.Value
		var nulls int64
		for _, group := range file.RowGroups() {
			chunk := group.ColumnChunks()[leaf.ColumnIndex].(*parquet.FileColumnChunk)
			nulls += chunk.NullCount()
			if low, high, ok := chunk.Bounds(); ok {
				bounds = append(bounds, low, high)
			}
		}
		stats.NullCount[field.Name] = nulls
		if len(bounds) > 0 {
			stats.MinValues[field.Name] = boundJSON(field, slices.MinFunc(bounds, leaf.Node.Type().Compare))
			stats.MaxValues[field.Name] = boundJSON(field, slices.MaxFunc(bounds, leaf.Node.Type().Compare))
		}
	}
	return stats
}

func boundJSON(field *schema.Field, bound parquet.Value) json.RawMessage {
	switch field.Kind {
	case schema.Time:
		return mustJSON(contract.NewTime(time.UnixMilli(bound.Int64())))
	case schema.Date:
		return mustJSON(time.Unix(0, 0).UTC().AddDate(0, 0, int(bound.Int32())).Format(time.DateOnly))
	case schema.Integer:
		return mustJSON(bound.Int64())
	}
	return mustJSON(string(bound.ByteArray()))
}
