package spill

import (
	"fmt"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

func TestRowsOfOneIDComeTogetherInTheOrderOfTheFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		groups := NewGroups(rapid.SampledFrom([]int{1, 200, 1 << 20}).Draw(t, "memory"))
		defer groups.Close()
		var want, got [][]string
		places := map[string]int{}
		for i, id := range rapid.SliceOf(rapid.StringMatching(`[abc]{0,2}`)).Draw(t, "ids") {
			row := fmt.Sprint(id, i)
			if err := groups.Add([]byte(id), []byte(row)); err != nil {
				t.Fatal(err)
			}
			if _, known := places[id]; !known || id == "" {
				places[id], want = len(want), append(want, nil)
			}
			want[places[id]] = append(want[places[id]], fmt.Sprint(i+1, " ", row))
		}
		if err := groups.Finish(); err != nil {
			t.Fatal(err)
		}
		for _, limit := range []uint64{groups.Added() / 2, groups.Added()} {
			for groups.NextGroup(limit) {
				var rows []string
				for number, row := range groups.Rows {
					rows = append(rows, fmt.Sprint(number, " ", string(row)))
				}
				got = append(got, rows)
			}
		}
		if groups.Err() != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v (%v)", got, want, groups.Err())
		}
	})
}
