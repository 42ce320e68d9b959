package partfile

import (
	"slices"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

var tombstoneFields = []string{"id", "version", "externalId", "createdAt", "updatedAt", "deleted"}

// fieldsOf lists the order fields that a table has, in their usual order.
func fieldsOf(request contract.ExportRequest, kind contract.PartKind) []string {
	return slices.DeleteFunc(slices.Clone(contract.OrderFields), func(name string) bool {
		switch {
		case name == "deleted":
			return kind != contract.PartDeletions
		case kind == contract.PartDeletions && !slices.Contains(tombstoneFields, name):
			return true
		default:
			return len(request.Fields) > 0 && name != "id" && name != "version" && !slices.Contains(request.Fields, name)
		}
	})
}

// textField returns the field with the name, and false if it is not plain text.
func textField(order *contract.Order, name string) (string, bool) {
	switch name {
	case "id":
		return order.ID, true
	case "externalId":
		return order.ExternalID, true
	case "customerId":
		return order.CustomerID, true
	case "status":
		return string(order.Status), true
	case "currency":
		return order.Currency, true
	case "note":
		return order.Note, true
	}
	return "", false
}
