package mapping

import (
	"errors"
	"fmt"
	"slices"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/cell"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// doubt is a cell that may have two readings, until a flag or the rest of the table settles it.
type doubt struct {
	kind    string
	row     int
	binding *binding
	text    string
}

func (s *Scanner) observe(b *binding, text []byte, row int) {
	note := func(kind string) {
		if !slices.ContainsFunc(s.doubts, func(d doubt) bool { return d.kind == kind }) {
			s.doubts = append(s.doubts, doubt{kind, row, b, string(text)})
		}
	}
	times := &s.table.times
	switch {
	case isNumber(b.kind):
		if mark := s.table.numbers.Observe(text); mark != 0 {
			note(string(mark))
		}
	case (b.kind == schema.Time || b.kind == schema.Date) && (times.Zone == nil || times.Order == "") && !isOwnTime(text):
		_, err := s.table.read(&b.target, string(text))
		for _, question := range []cell.Question{cell.AskDateOrder, cell.AskZone} {
			if err != nil && errors.Is(err, question) {
				note(string(question))
			}
		}
	}
}

// isOwnTime saves reading the many times of our own exports twice.
func isOwnTime(text []byte) bool { return len(text) > 19 && text[4] == '-' && text[len(text)-1] == 'Z' }

// Questions follows the last Scan. It names a cell for each flag that the table needs.
func (s *Scanner) Questions() (questions []string) {
	for _, d := range s.doubts {
		question := cell.Question(d.kind)
		if isNumber(d.binding.kind) {
			if _, err := s.table.numbers.Read(d.text); !errors.As(err, &question) {
				continue
			}
		}
		if seen := s.table.times.Seen; question == cell.AskDateOrder && seen != "" {
			question += cell.Question(fmt.Sprintf(" (other rows fit only %s)", seen))
		}
		questions = append(questions, describeCell(d.row, d.binding, d.text, question))
	}
	return questions
}
