package replica_test

import (
	"bytes"
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/replica"
)

// filesHold reads in another process, as closing a file in this one would drop SQLite's locks on it.
func (m *mirror) filesHold(text string) bool {
	m.t.Helper()
	content, err := exec.Command("cat", m.path, m.path+"-wal").Output()
	apptest.Must(m.t, err)
	return bytes.Contains(content, []byte(text))
}

func TestAFollowerKeepsNothingOfADeletedOrderNorOfItsRefusal(t *testing.T) {
	m := start(t)
	id := m.Create(`"note":"Ottoline"`).ID
	m.sync(replica.Options{})
	m.exec("CREATE TRIGGER closed BEFORE UPDATE ON orders BEGIN SELECT RAISE(ABORT, 'not for ' || (new.data ->> 'note')); END")
	m.note(id, "Ottoline Two")
	if _, err := m.try(t.Context(), replica.Options{}); !errors.Is(err, replica.ErrRefused) || !strings.Contains(err.Error(), "Ottoline") {
		t.Fatal(err)
	}
	stop := m.follow(nil)
	teststack.Eventually(t, "the follower to start", func() bool { return m.count("orderfeed_runs") == 3 })
	m.delete(id)
	teststack.Eventually(t, "the name to be gone", func() bool { return !m.filesHold("Ottoline") })
	_, err := stop()
	apptest.Must(t, err)
}
