package rules

import (
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// Replacement is Dated for a draft that takes the place of an order whole. Where the draft gives no time of creation,
// or none for an entry, the order's stays, so that sending the same draft again changes nothing. An erased
// order does not get its personal data back.
func Replacement(current, draft contract.Order, now contract.Time) (contract.Order, error) {
	if !draft.CreatedAt.IsZero() && !draft.CreatedAt.Equal(current.CreatedAt.Time) {
		var faults input.Faults
		faults.Add("createdAt", "cannot be changed; order %s was created at %s", current.ID, current.CreatedAt)
		return draft, faults.Err(contract.CodeValidationFailed)
	}
	draft.ID, draft.CreatedAt = current.ID, current.CreatedAt
	if !current.ErasedAt.IsZero() {
		draft = schema.WithoutPersonalData(draft)
	}
	draft.ErasedAt = current.ErasedAt
	copyLists(&draft)
	for _, list := range EntryLists {
		at := list.field.Type.Field("at")
		for i := range min(list.field.Len(schema.Of(&draft)), list.field.Len(schema.Of(&current))) {
			if entry := list.field.Element(schema.Of(&draft), i); !at.IsSet(entry) {
				at.Copy(entry, list.field.Element(schema.Of(&current), i))
			}
		}
	}
	return Dated(draft, now)
}
