package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/replica"
)

// WriteRowsTogether builds users' unique indexes again if it must, as PostgreSQL cannot defer their checks. The rows get
// ordinary updates, so users' columns stay and their triggers see only real versions.
func (x *tx) WriteRowsTogether(ctx context.Context, changes []replica.Change) (causes []string, err error) {
	writeAll := func() (accepted bool, err error) {
		causes, err = x.WriteRows(ctx, changes)
		return !slices.ContainsFunc(causes, func(cause string) bool { return cause != "" }), err
	}
	written, err := x.attempt(ctx, writeAll)
	if written || err != nil {
		return causes, err
	}
	// Building an index keeps readers waiting, so first the caller leaves out what is refused for another reason.
	others := slices.Clone(causes)
	for i, cause := range causes {
		if strings.Contains(cause, uniqueViolation) {
			others[i] = ""
		}
	}
	if strings.Join(others, "") != "" {
		return others, nil
	}
	loosen, restore, err := x.planIndexes(ctx, changes)
	if err != nil {
		return nil, fmt.Errorf("reading the unique indexes: %w", err)
	}
	_, err = x.attempt(ctx, func() (bool, error) {
		if err := x.execVerbatim(ctx, loosen); err != nil {
			return false, err
		}
		if accepted, err := writeAll(); !accepted || err != nil {
			return false, err
		}
		return true, x.execVerbatim(ctx, restore)
	})
	if cause := refusalCause(err); cause != "" { // such as a foreign key that needs the index
		return slices.Repeat([]string{cause}, len(changes)), nil
	}
	return causes, err
}

// uniqueIndexes gives, for each one, the statements that drop it, that create it without the present rows of some
// orders, that drop that again, and that create it as it was. Every new version of a row has another checksum.
const uniqueIndexes = `SELECT
	CASE WHEN conname IS NULL THEN drop_index ELSE format('ALTER TABLE %s DROP CONSTRAINT %I', indrelid::regclass, conname) END,
	format('%s %s checksum != ALL (%L::bytea[])', pg_get_indexdef(indexrelid),
		CASE WHEN indpred IS NULL THEN 'WHERE' ELSE 'AND' END, ARRAY(SELECT checksum FROM @orders WHERE id = ANY ($2))),
	drop_index,
	CASE WHEN conname IS NULL THEN pg_get_indexdef(indexrelid)
		ELSE format('ALTER TABLE %s ADD CONSTRAINT %I %s', indrelid::regclass, conname, pg_get_constraintdef(c.oid)) END
	FROM pg_index LEFT JOIN pg_constraint c ON conindid = indexrelid AND contype = 'u',
		format('DROP INDEX %s', indexrelid::regclass) drop_index
	WHERE indrelid = $1::text::regclass AND indisunique AND indisvalid AND NOT indisprimary`

// planIndexes gives the statements that make the unique indexes overlook the changes' old rows, and those that undo it.
func (x *tx) planIndexes(ctx context.Context, changes []replica.Change) (loosen, restore string, err error) {
	ids := make([]string, len(changes))
	for i, change := range changes {
		ids[i] = change.ID
	}
	var drop, createLoose, dropLoose, create string
	err = x.each(ctx, uniqueIndexes, []any{x.qualify("@orders"), ids}, []any{&drop, &createLoose, &dropLoose, &create}, func() error {
		loosen += drop + ";" + createLoose + ";"
		restore += dropLoose + ";" + create + ";"
		return nil
	})
	return loosen, restore, err
}
