package mapping

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/sheet"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// Mismatch is the error for a table that lacks columns that the import needs.
type Mismatch string

func (m Mismatch) Error() string { return string(m) }

// usualHeadings are what other programs call our fields, the likeliest first. They serve to find a header and to suggest
// a command, and never to read a column.
var usualHeadings = []struct{ path, headings string }{
	{externalIDPath, "orderid ordernumber orderno order# invoiceno invoiceid invoicenumber invoice order transactionid receiptnumber id"},
	{"createdAt", "orderdate invoicedate transactiondate created date datetime timestamp"},
	{"customerId", "customernumber customerno"},
	{"email", "customeremail emailaddress billingemail"},
	{"currency", "currencycode"},
	{skuPath, "stockcode productid productcode itemid itemcode productsku itemsku articlenumber"},
	{namePath, "productname itemname description product item productline title"},
	{quantityPath, "qty quantityordered units itemquantity count"},
	{unitPricePath, "price priceeach itemprice unitcost priceperunit"},
	{lineTotalPath, "sales amount lineamount subtotal total revenue"},
}

func knownHeadings(bindings []binding) map[string]bool {
	known := map[string]bool{}
	for name := range ownColumns {
		known[name] = true
	}
	for _, usual := range usualHeadings {
		for _, heading := range strings.Fields(usual.headings) {
			known[heading] = true
		}
	}
	for _, b := range bindings {
		known[fold(b.heading)] = true
	}
	delete(known, "")
	return known
}

// Headings counts the cells of a row that look like the names of columns.
func (r *Rules) Headings(row *sheet.Row) (count int) {
	for _, text := range row.Cells {
		if len(text) <= schema.MaxKey && r.headings[fold(string(text))] {
			count++
		}
	}
	return count
}

// needs lists what the table must have. One path of each is enough.
func (t *Table) needs() [][]string {
	needs := [][]string{{"currency"}, {skuPath, namePath, "items"}, {quantityPath, "items"}, {unitPricePath, lineTotalPath, "items"}}
	if !t.rules.Labelled {
		needs = slices.Insert(needs, 0, []string{externalIDPath, idPath})
	}
	if t.rules.given.Preset != "" {
		needs = append(needs, []string{totalPath}, []string{financialStatusPath})
	}
	return needs
}

// checkFields says what is missing, and suggests a command.
func (t *Table) checkFields(path string) error {
	var missing []string
	for _, paths := range t.needs() {
		if !slices.ContainsFunc(paths, t.has) {
			missing = append(missing, paths[0])
		}
	}
	isShopify := len(t.columnsWhere(func(heading string) bool { return strings.HasPrefix(fold(heading), "lineitem") })) >= 3 &&
		len(t.columnsWhere(func(heading string) bool { return fold(heading) == "financialstatus" })) > 0
	switch {
	case len(missing) == 0:
		return t.checkLists()
	case t.rules.given.Preset != "":
		for i, path := range missing {
			missing[i] = shopifyMapping().Map[path]
		}
		return Mismatch(fmt.Sprintf("it is not Shopify's order export, as it lacks the columns %s. Its columns are:\n  %s",
			strings.Join(missing, ", "), t.listColumns()))
	case t.exact && slices.Contains(t.header, schema.Version.Name):
		return Mismatch("this export lacks " + strings.Join(missing, ", ") + "; export again with all fields and a row for each item")
	case isShopify:
		return Mismatch("it looks like Shopify's order export. Run:\n  orderfeed import " + quote(path) + " --preset shopify --dry-run")
	}
	return Mismatch(fmt.Sprintf("import does not know which column is %s. Its columns are:\n  %s\n"+
		"Start from this command. Check each flag, and replace any COLUMN or CODE:\n  %s",
		strings.Join(missing, ", "), t.listColumns(), t.suggestCommand(path, missing)))
}

// checkLists refuses two sources for one list.
func (t *Table) checkLists() error {
	for _, b := range t.bindings {
		list, _, _ := strings.Cut(b.path, ".")
		for _, charge := range chargePaths {
			if b.path == charge.path {
				list = "charges"
			}
		}
		if list != b.path && t.has(b.path) && t.has(list) && t.bindings[t.byPath[list]].kind == schema.List {
			return fmt.Errorf("both %s and the whole of %s are given; leave one out, as in --map %s=", b.path, list, list)
		}
	}
	return nil
}

func (t *Table) listColumns() string {
	var names []string
	for _, heading := range t.header[:min(len(t.header), 200)] {
		if heading != "" {
			names = append(names, input.Clip(heading))
		}
	}
	return strings.Join(names, ", ")
}

func (t *Table) suggestCommand(path string, missing []string) string {
	words := []string{"orderfeed", "import", quote(path)}
	given := t.rules.given
	for _, b := range t.rules.bindings {
		if b.heading != "" {
			words = append(words, "--map", quote(b.path+"="+b.heading))
		}
	}
	for _, field := range slices.Sorted(maps.Keys(given.Set)) {
		words = append(words, "--set", quote(field+"="+given.Set[field]))
	}
	suggested := map[string]bool{}
	for _, usual := range usualHeadings {
		priced := suggested[unitPricePath] || t.has(unitPricePath)
		heading := t.firstUnused(strings.Fields(usual.headings))
		if _, bound := t.byPath[usual.path]; bound || heading == "" || usual.path == lineTotalPath && priced {
			continue
		}
		suggested[usual.path] = true
		words = append(words, "--map", quote(usual.path+"="+heading))
	}
	for _, paths := range t.needs() {
		switch {
		case !slices.Contains(missing, paths[0]), slices.ContainsFunc(paths, func(path string) bool { return suggested[path] }):
		case paths[0] == "currency":
			words = append(words, "--set", "currency=CODE")
		default:
			words = append(words, "--map", paths[0]+"=COLUMN")
		}
	}
	return strings.Join(append(words, "--dry-run"), " ")
}

func (t *Table) firstUnused(folded []string) string {
	for _, wanted := range folded {
		for _, column := range t.unusedColumns() {
			if strings.TrimSuffix(fold(t.header[column]), ".") == wanted {
				return t.header[column]
			}
		}
	}
	return ""
}

var plainWord = regexp.MustCompile(`^[\w./=+:-]+$`)

// quote makes text one word of a shell command.
func quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
