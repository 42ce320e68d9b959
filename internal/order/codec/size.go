package codec

import "github.com/orderfeed/orderfeed/pkg/contract"

// CheckSize counts only the caller's own fields, so that an order at the limit can still be paid and shipped.
func (v Version) CheckSize() error {
	const longestEscape = len(`\u0000`)
	if len(v)*longestEscape <= contract.MaxOrderBytes {
		return nil
	}
	content := v.AppendJSON(nil, "externalId", "customerId", "currency", "items", "shippingAddress", "deliveryDate", "note", "metadata")
	if size := len(content) - len(v.AppendJSON(nil, "version")) + len("{"); size > contract.MaxOrderBytes {
		return contract.Errorf(contract.CodePayloadTooLarge, "The order is %d bytes of JSON; the limit is %d.", size, contract.MaxOrderBytes)
	}
	return nil
}
