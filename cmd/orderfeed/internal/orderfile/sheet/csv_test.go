package sheet

import (
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func readAll(text io.Reader) (rows [][]string, err error) {
	for reader := NewCSV(text, ','); ; {
		row, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return rows, err
		}
		rows = append(rows, row.Texts())
	}
}

func TestEveryCellComesBackExactlyHoweverTheTextArrives(t *testing.T) {
	cells := rapid.SliceOfN(rapid.StringOf(rapid.SampledFrom([]rune("aé ,\"\r\n\\"))), 2, 4)
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(cells, 1, 4).Draw(t, "rows")
		var lines []string
		for _, row := range want {
			var line []string
			for _, cell := range row {
				if strings.ContainsAny(cell, ",\"\r\n") {
					cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
				}
				line = append(line, cell)
			}
			lines = append(lines, strings.Join(line, ","))
		}
		end := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end")
		text := strings.Join(lines, end) + rapid.SampledFrom([]string{"", end}).Draw(t, "last")
		for _, from := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			if got, err := readAll(from); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%q gives %q (%v)", text, got, err)
			}
		}
	})
}

func TestAStrayQuoteIsTextOrAnErrorAndNeverSwallowsRows(t *testing.T) {
	got, err := readAll(strings.NewReader(`12" pipe,"Big" box, "a,b" `))
	if want := [][]string{{`12" pipe`, `"Big" box`, "a,b"}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q (%v)", got, err)
	}
	for text, cause := range map[string]string{
		"a,b\n\"open,1\nc,2\n":                        "row 2: a cell begins with a quote",
		"a,b\n\"open,1\nc,\"next\"\n":                 "row 2: a quoted cell has a single quote",
		`"say \"no\"",1`:                              "row 1: a quoted cell has a single quote",
		"a\n\"" + strings.Repeat("x", MaxRowBytes+10): "row 2: longer than",
	} {
		if _, err := readAll(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
}
