package codec

import (
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// WithoutPersonalData is the version without the order's personal fields, with lookup keys and a seal for what is left.
// It keeps its place in the history. It fails on a version that was changed from outside, as the new seal would hide that.
func (v Version) WithoutPersonalData() (Version, error) {
	if _, err := v.Content(); err != nil {
		return nil, err
	}
	order, err := v.Order()
	if err != nil {
		return nil, err
	}
	order = schema.WithoutPersonalData(order)
	return v.withOrder(appendOrder(nil, &order)), nil
}
