package codec

import (
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

var callersFields = schema.Names(schema.Order.Where(func(field *schema.Field) bool { return field.SetBy == schema.ByCaller }))

// CheckSize counts only the fields that an edit can set, so that an order at the limit can still be paid and shipped.
// Its entries have a limit of their own.
func (v Version) CheckSize() error {
	const longestEscape = len(`\u0000`)
	if len(v)*longestEscape <= contract.MaxOrderBytes {
		return nil
	}
	// Every selection has the id and the version, which do not count.
	size := len(v.AppendJSON(nil, callersFields...)) - len(v.AppendJSON(nil, "version")) + len("{")
	if size > contract.MaxOrderBytes {
		return contract.Errorf(contract.CodePayloadTooLarge,
			"The order is %d bytes of JSON; the limit is %d.", size, contract.MaxOrderBytes)
	}
	return nil
}
