package changes

import (
	"slices"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Selection says which events a reader wants, and which fields of their orders. An empty list means all. The notify
// service stores it.
type Selection struct {
	Types   []contract.EventType `bson:"types,omitempty"`
	Actions []contract.Action    `bson:"actions,omitempty"`
	Fields  []string             `bson:"fields,omitempty"`
}

// Filters reports whether the Selection leaves out any events.
func (s Selection) Filters() bool { return len(s.Types) > 0 || len(s.Actions) > 0 }

// Equal reports whether both have the same lists.
func (s Selection) Equal(other Selection) bool {
	return slices.Equal(s.Types, other.Types) && slices.Equal(s.Actions, other.Actions) && slices.Equal(s.Fields, other.Fields)
}

func (s Selection) matches(stamp codec.Stamp) bool {
	return (len(s.Types) == 0 || slices.Contains(s.Types, kindOf(stamp))) &&
		(len(s.Actions) == 0 || slices.Contains(s.Actions, contract.Action(stamp.Action)))
}

// Size bounds the events to select. The first event is taken whatever its bytes.
type Size struct{ Events, Bytes int }

// Selected is the events that a Selection took from the start of a backlog.
type Selected struct {
	Events []Event
	// End is the position after the last version that was taken or passed over.
	End orderstore.Position
}
