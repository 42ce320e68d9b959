package input

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// otherNames has, for each of our names, what other APIs call the same thing, as plainName spells it. A name may stand in
// several rows, and then the first that is known in its place counts.
var otherNames = []struct{ ours, theirs string }{
	{"limit", "pagesize perpage size take top first max maxresults maxitems"},
	{"cursor", "offset skip after startingafter pagetoken nextpagetoken nextcursor next page"},
	{"sort", "order orderby sortby"},
	{"fields", "select"},
	{"fromDate", "from startdate createdafter createdatmin createdfrom"},
	{"toDate", "to enddate createdbefore createdatmax createdto"},
	{"updatedSince", "since updatedafter updatedatmin modifiedafter"},
	{"reference", "trackingnumber transactionid"},
	{"items", "lineitems lines products"},
	{"charges", "tax taxes taxlines totaltax vat shipping shippinglines shippingcost freight fee fees feelines discount discounts"},
	{"shipments", "fulfillments fulfilments"},
	{"payments", "transactions"},
	{"externalId", "ordernumber orderid"},
	{"customerId", "customer"},
	{"email", "customeremail emailaddress"},
	{"shippingAddress", "address shipto"},
	{"billingAddress", "billing billto"},
	{"note", "comment comments"},
	{"metadata", "meta"},
	{"quantity", "qty"},
	{"unitPrice", "price unitamount"},
	{"name", "title description"},
	{"tax", "vat taxamount"},
	{"line1", "address1 street"},
	{"line2", "address2"},
	{"region", "state province county"},
	{"postalCode", "zip zipcode postcode"},
	{"country", "countrycode"},
	{"trackingNumber", "tracking trackingcode"},
	{"carrier", "trackingcompany"},
}

// unknown is the reason given for a name that is not among the known ones.
func unknown(kind, name string, known []string) string {
	if len(known) == 0 {
		return fmt.Sprintf("unknown %s; none is taken here", kind)
	}
	if meant := likelyMeant(name, known); meant != "" {
		return fmt.Sprintf("unknown %s; did you mean %q?", kind, meant)
	}
	return "unknown " + kind
}

// likelyMeant returns the known name with the same meaning or nearly the same spelling, or "". A wrong hint is worse
// than none, as it sends a value to another field.
func likelyMeant(name string, known []string) (meant string) {
	name = plainName(Clip(name))
	for _, row := range otherNames {
		if slices.Contains(known, row.ours) && slices.Contains(strings.Fields(row.theirs), name) {
			return row.ours
		}
	}
	fewest := len(name) + 1
	for _, candidate := range known {
		plain := plainName(candidate)
		if edits := levenshtein.ComputeDistance(name, plain); edits < fewest && isTypo(name, plain, edits) {
			meant, fewest = candidate, edits
		}
	}
	return meant
}

// isTypo allows one wrong letter, or two letters in each other's place. Two wrong letters already make another word,
// as with updatedAt and updatedBy, and so does one in a very short name.
func isTypo(given, known string, edits int) bool {
	const shortestWithTypo = 4
	switch edits {
	case 0:
		return true
	case 1:
		return max(len(given), len(known)) >= shortestWithTypo || strings.HasPrefix(known, given)
	case 2:
		return slices.Equal(slices.Sorted(slices.Values([]byte(given))), slices.Sorted(slices.Values([]byte(known))))
	default:
		return false
	}
}

var withoutSeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// plainName spells page_size, page-size and pageSize alike.
func plainName(name string) string { return withoutSeparators.Replace(strings.ToLower(name)) }
