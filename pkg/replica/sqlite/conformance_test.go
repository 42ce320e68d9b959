package sqlite

import (
	"path/filepath"
	"testing"

	"github.com/orderfeed/orderfeed/pkg/replica"
	"github.com/orderfeed/orderfeed/pkg/replica/replicatest"
)

func TestSQLiteIsATarget(t *testing.T) {
	replicatest.Run(t, func(t *testing.T) replicatest.Fixture {
		path := filepath.Join(t.TempDir(), "orders.db")
		target := open(t, path)
		must(t, target.exec(t.Context(), "PRAGMA synchronous = OFF"))
		return replicatest.Fixture{
			Target: target,
			Reopen: func() replica.Target {
				must(t, target.Close())
				target = open(t, path)
				return target
			},
			RefuseNote: func(note string) {
				rule := ` ON orders WHEN new.data ->> 'note' = '` + note + `' BEGIN SELECT RAISE(`
				execIn(t, path, `CREATE TRIGGER i BEFORE INSERT`+rule+`ABORT, 'no'); END;
					CREATE TRIGGER u BEFORE UPDATE`+rule+`ROLLBACK, 'no'); END`)
			},
			MakeNotesUnique: func() { execIn(t, path, "CREATE UNIQUE INDEX one_note ON orders (data ->> 'note')") },
			EditNote: func(id string) {
				execIn(t, path, "UPDATE orders SET data = json_set(data, '$.note', 'edited') WHERE id = '"+id+"'")
			},
		}
	})
}
