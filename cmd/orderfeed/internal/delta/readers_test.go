//go:build examples

package delta

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

// engine runs a function of testdata/engine.py on the table, and returns what it prints.
func (l lake) engine(functions ...string) string {
	l.t.Helper()
	cmd := exec.CommandContext(l.t.Context(), teststack.Python(l.t), append([]string{"testdata/engine.py", l.uri}, functions...)...)
	var notes strings.Builder
	cmd.Env, cmd.Stderr = append(os.Environ(), "AWS_ALLOW_HTTP=true"), &notes
	output, err := cmd.Output()
	if err != nil {
		l.t.Fatalf("%s: %v\n%s", functions, err, &notes)
	}
	return string(output)
}

// headLine is what the engine's state function prints for a table that equals the server.
func (l lake) headLine() string {
	head := l.Head()
	return fmt.Sprintln(head.Count, head.Digest)
}

func TestOtherEnginesReadFilterAndChangeTheTable(t *testing.T) {
	l := inFolder(t)
	l.syncAsAnEarlierRelease()
	l.Seed(100)
	l.Create(`"createdAt":"0002-01-01T00:00:00.001Z"`, `"deliveryDate":"9999-12-31"`)
	l.syncTwoCheckpoints(Options{})
	equal(t, "after the log was shortened", l.engine("state", "manual", "filters", "change"), l.headLine()+l.Head().FeedCursor+"\n")

	compaction := string(l.read(commitPath(l.table().version)))
	equal(t, "the engine logs statistics", strings.Contains(compaction, "createdAt"), true)
	equal(t, "the engine logs personal data", strings.Contains(compaction, "customerId"), false)
	l.sync(Options{Verify: true})
	l.wantCurrentAndTidy()
	equal(t, "after another engine's changes", l.engine("state"), l.headLine())
}

func TestOtherEnginesReadATableInS3AlsoAtAVersionWithoutOrders(t *testing.T) {
	l := inBucket(t)
	l.sync(keepADay)
	l.Seed(50)
	l.syncTwoCheckpoints(keepADay)
	equal(t, "the rows", l.engine("state", "first_version_is_empty"), l.headLine())
}
