package sqlite

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *Target {
	t.Helper()
	target, err := Open(t.Context(), path)
	must(t, err)
	t.Cleanup(func() { target.Close() })
	return target
}

func execIn(t *testing.T, path, query string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	must(t, err)
	_, err = db.Exec(query)
	must(t, errors.Join(err, db.Close()))
}

func TestAnyFileNameIsTakenLiterallyAndKeptPrivate(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"my orders.db", "what?mode=ro", "no#1", "100%20", ":memory:", "file:x", "sipariş"} {
		must(t, open(t, name).Close())
		if info, err := os.Stat(name); err != nil || info.Size() == 0 || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestASecondOpenIsRefusedUnderAnyNameUntilClose(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "orders.db"), filepath.Join(dir, "link.db")
	must(t, os.Symlink(path, link))
	first := open(t, link)
	for _, name := range []string{path, link, path} {
		if _, err := Open(t.Context(), name); !errors.Is(err, ErrInUse) {
			t.Errorf("%s: %v", name, err)
		}
	}
	must(t, first.Close())
	open(t, path)
}

func TestAFileThatIsNotOursIsRefusedAndLeftAlone(t *testing.T) {
	for want, prepare := range map[string]func(path string){
		"not a replica's": func(path string) { execIn(t, path, "CREATE TABLE Orders (id, version, data)") },
		"not a database":  func(path string) { must(t, os.WriteFile(path, bytes.Repeat([]byte("id,total\n"), 200), 0o600)) },
		"format 3": func(path string) {
			must(t, open(t, path).Close())
			execIn(t, path, "UPDATE orderfeed_state SET format = 3")
		},
	} {
		path := filepath.Join(t.TempDir(), "orders.db")
		prepare(path)
		before, _ := os.ReadFile(path)
		_, err := Open(t.Context(), path)
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), want) || !bytes.Equal(before, after) {
			t.Errorf("want %q and no change, got %v", want, err)
		}
	}
}

func TestADatabaseWithOtherTablesCanHoldAReplica(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shop.db")
	execIn(t, path, "CREATE TABLE customers (id); PRAGMA user_version = 7")
	target := open(t, path)
	_, err := load(t.Context(), target, order("a", 1, ""))
	must(t, err)
	if got := column(t, target, "SELECT user_version FROM pragma_user_version UNION ALL SELECT count(*) FROM customers"); got != "7 0" {
		t.Errorf("got %s", got)
	}
}
