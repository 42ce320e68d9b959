package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/contract/schema"
	"github.com/orderfeed/orderfeed/pkg/replica/internal/columns"
)

// viewMark tells our views from those that users made under the same names. SQLite keeps it in its schema.
const viewMark = "/* kept by orderfeed sync */"

// views has the query of each view by its name. They do without the operator ->>, because SQLite before 3.38 would
// refuse the whole file for it.
var views = func() map[string]string {
	all := map[string]string{"orders_typed": "id, version, " + selectColumns("data", columns.Order[2:]) + ", data FROM orders"}
	for _, list := range append([]columns.List{columns.Items}, columns.OtherLists...) {
		all[list.Name] = fmt.Sprintf(`o.id AS %s, e.key + 1 AS "%s", %s FROM orders o, json_each(o.data, '$.%s') e`,
			columns.OrderID, list.Position, selectColumns("e.value", list.Columns), list.Field.Name)
	}
	return all
}()

func selectColumns(json string, all []columns.Column) string {
	selected := make([]string, len(all))
	for i, column := range all {
		value := fmt.Sprintf("json_extract(%s, '$.%s')", json, strings.Join(column.Path, "."))
		if text, isNull := column.Unset(); !isNull {
			value = fmt.Sprintf("coalesce(%s, '%s')", value, text)
		}
		selected[i] = fmt.Sprintf(`CAST(%s AS %s) AS "%s"`, value, typeOf(column.Field), column.Name)
	}
	return strings.Join(selected, ", ")
}

// typeOf is the nearest of SQLite's types, which has none for decimals or times.
func typeOf(field *schema.Field) (name string) {
	//exhaustive:enforce
	switch field.Kind {
	case schema.Text, schema.Choice, schema.Currency, schema.Date, schema.Time, schema.Map, schema.Object, schema.List:
		name = "TEXT"
	case schema.Money:
		name = "REAL"
	case schema.Integer, schema.Boolean:
		name = "INTEGER"
	}
	return name
}

// completeViews adds the views that the file lacks, and replaces those of another release. A user's own table or view
// keeps its name.
func (t *Target) completeViews(ctx context.Context) error {
	for name, query := range views {
		create := fmt.Sprintf("CREATE VIEW %s AS SELECT %s %s", name, viewMark, query)
		var stored string
		const find = "SELECT sql FROM sqlite_schema WHERE lower(name) = ? AND type != 'trigger'"
		err := t.conn.QueryRowContext(ctx, find, name).Scan(&stored)
		switch {
		case errors.Is(err, sql.ErrNoRows):
			err = t.exec(ctx, create)
		case err == nil && stored != create && strings.Contains(stored, viewMark):
			err = t.exec(ctx, "DROP VIEW "+name+"; "+create)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
