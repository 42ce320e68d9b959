package delta

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestARunCommitsOnceAndFetchesOnlyWhatChanged(t *testing.T) {
	l := inFolder(t)
	ids := l.Seed(200)
	first := l.sync(keepADay)
	equal(t, "the first version", *first.TableVersion, 0)
	l.wantCurrentAndTidy()
	equal(t, "commits without a change", l.sync(keepADay).Commits, 0)

	l.Do(http.MethodDelete, "/v1/orders/"+ids[199], "").Want(http.StatusNoContent)
	second, head, table := l.sync(keepADay), l.Head(), l.table()
	equal(t, "the second version", table.version, 1)
	equal(t, "the rows", l.rows(), head.State)
	equal(t, "the recorded cursor", table.held.Cursor, head.FeedCursor)
	equal(t, "the recorded digest", table.held.State, head.State)
	equal(t, "the recorded content digest", *table.held.ContentDigest, head.ContentDigest)
	equal(t, "files fetched", second.FilesFetched, 1)
	equal(t, "files kept", second.FilesKept, first.FilesFetched-1)
	equal(t, "files, with the replaced one", int64(len(l.dataFiles())), first.FilesFetched+1)
}

func TestReplacedFilesGoWhenTheirTimeIsUpThoughNothingChanges(t *testing.T) {
	l := inBucket(t)
	l.Create()
	l.sync(keepADay)
	l.Create()
	equal(t, "deleted early", l.sync(keepADay).FilesDeleted, 0)

	actions, err := decodeCommit(l.read(commitPath(1)))
	apptest.Must(t, err)
	removal := actions[slices.IndexFunc(actions, func(a action) bool { return a.Remove != nil })].Remove
	removal.DeletionTimestamp -= keepADay.Retain.Milliseconds()
	l.write(commitPath(1), encodeCommit(actions))

	run := l.sync(keepADay)
	equal(t, "commits", run.Commits, 0)
	equal(t, "deleted a day later", run.FilesDeleted, 1)
	l.wantCurrentAndTidy()
}

// syncTwoCheckpoints commits changes as versions 10 and 20. Another engine's notes of its progress fill the others.
func (l lake) syncTwoCheckpoints(options Options) {
	for version := l.table().version + 1; version <= 2*checkpointInterval; version++ {
		if version%checkpointInterval == 0 {
			l.Create()
			l.sync(options)
		} else {
			l.write(commitPath(version), encodeCommit([]action{{Txn: &transaction{AppID: "stream", Version: version}}}))
		}
	}
}

func TestTheLogHasCheckpointsAndStaysShort(t *testing.T) {
	l := inFolder(t)
	l.sync(keepADay)
	l.syncTwoCheckpoints(keepADay)
	table := l.table()
	equal(t, "the newest checkpoint", table.checkpoint, 2*checkpointInterval)
	equal(t, "the log's first file within a day", logFolder+table.logFiles[0].Name, commitPath(0))
	equal(t, "files that the checkpoint knows", len(table.live)+len(table.removed), len(l.dataFiles()))
	equal(t, "another engine's transaction", table.transactions["stream"].Version, 19)

	apptest.Must(t, l.storage.Delete(t.Context(), []string{lastCheckpointPath}))
	l.sync(Options{})
	equal(t, "the log's first file", logFolder+l.table().logFiles[0].Name, checkpointPath(checkpointInterval))
	equal(t, "the pointer is back", bytes.HasPrefix(l.read(lastCheckpointPath), []byte(`{"version":20,`)), true)
	l.wantCurrentAndTidy()
}

func TestMissingFilesAreAlwaysReplacedAndChangedOnesByVerify(t *testing.T) {
	l := inBucket(t)
	l.Seed(100)
	l.sync(Options{})
	sound := l.sync(Options{Verify: true})
	equal(t, "commits to a sound table", sound.Commits, 0)
	equal(t, "its content digest", *sound.ContentDigest, l.Head().ContentDigest)

	files := l.dataFiles()
	apptest.Must(t, l.storage.Delete(t.Context(), files[:1]))
	changed := l.read(files[1])
	changed[len(changed)/2] ^= 1
	l.write(files[1], changed)
	plain := l.sync(Options{})
	equal(t, "repaired by a plain run", plain.Repaired, 1)
	equal(t, "verified by a plain run", plain.Verified, false)
	verified := l.sync(Options{Verify: true})
	equal(t, "repaired by verify", verified.Repaired, 1)
	equal(t, "verified", verified.Verified, true)
	l.wantCurrentAndTidy()
}

func TestVerifyFindsAFileThatWasTakenOutOfTheLog(t *testing.T) {
	l := inFolder(t)
	l.Seed(100)
	l.sync(Options{})
	actions, err := decodeCommit(l.read(commitPath(0)))
	apptest.Must(t, err)
	l.write(commitPath(0), encodeCommit(actions[:len(actions)-1]))
	equal(t, "files fetched", l.sync(Options{Verify: true}).FilesFetched, 1)
	l.wantCurrentAndTidy()
}

func TestOnlyAnEmptyFolderOrOurOwnTableIsWrittenTo(t *testing.T) {
	inBoth(t, func(t *testing.T, l lake) {
		l.write("report.parquet", []byte("x"))
		l.refuses("holds report.parquet, but no Delta Lake log")
		l.commit(action{Protocol: &plainProtocol}, action{Metadata: &metadata{ID: "theirs"}})
		l.refuses("orderfeed did not make")
		equal(t, "their files", len(l.dataFiles())+len(l.table().logFiles)+len(l.table().workFiles), 2)
		apptest.Must(t, l.storage.Delete(t.Context(), []string{"report.parquet", commitPath(0)}))

		l.sync(Options{})
		other := l
		other.Caller = l.Server.Caller("other")
		other.refuses(`holds tenant "shop"`)
		other.Caller = l.Server.Caller("shop", contract.ScopeOrdersRead)
		other.refuses("needs the scope exports")

		ours := l.table().metadata
		for _, change := range []struct{ property, value, refusal string }{
			{formatProperty, "2", "upgrade orderfeed"},
			{"delta.appendOnly", "true", "delta.appendOnly"},
		} {
			changed := ours
			changed.Configuration = maps.Clone(ours.Configuration)
			changed.Configuration[change.property] = change.value
			l.commit(action{Metadata: &changed})
			l.refuses(change.refusal)
		}
		l.commit(action{Metadata: &ours}, action{Protocol: &protocol{MinReaderVersion: 3, MinWriterVersion: 7}})
		l.refuses("writer version 7")
	})
}

func TestAnotherEnginesFilesAreRemovedButDeletedOnlyInsideTheTable(t *testing.T) {
	l := inFolder(t)
	l.Create()
	l.sync(Options{})
	l.write("their file.parquet", []byte("x"))
	l.write("../outside.parquet", []byte("x"))
	var theirs []action
	for _, uri := range []string{"their%20file.parquet", "../outside.parquet", "file:///elsewhere", commitPath(0)} {
		theirs = append(theirs, action{Add: &addedFile{Path: uri, Size: 1}})
	}
	l.commit(append(theirs, action{CommitInfo: []byte(`"anything"`)})...)
	equal(t, "files fetched", l.sync(Options{}).FilesFetched, 0)
	l.wantCurrentAndTidy()
	equal(t, "the file outside", string(l.read("../outside.parquet")), "x")
}

// fewerFields makes the server export as an earlier release with fewer columns would.
type fewerFields struct{}

func (fewerFields) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodPost {
		const body = `{"format":"parquet","fields":["total"]}`
		r = r.Clone(r.Context())
		r.Body, r.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
	}
	return http.DefaultTransport.RoundTrip(r)
}

// syncAsAnEarlierRelease leaves a table with the columns id, version and total.
func (l lake) syncAsAnEarlierRelease() {
	api, err := client.New(l.URL, l.Key, client.WithHTTPClient(&http.Client{Transport: fewerFields{}}))
	apptest.Must(l.t, err)
	_, err = Sync(l.t.Context(), api, l.storage, Options{Release: "v0.9.0"})
	apptest.Must(l.t, err)
}

func TestALaterReleaseAddsItsColumnsAndKeepsWhatUsersAdded(t *testing.T) {
	l := inFolder(t)
	l.Create()
	l.syncAsAnEarlierRelease()
	earlier := l.table().metadata
	equal(t, "the earlier statistics", earlier.Configuration[statsProperty], "id,version")
	l.sync(Options{})
	later := l.table().metadata
	equal(t, "the table's id", later.ID, earlier.ID)
	equal(t, "a new column", strings.Contains(later.SchemaString, `"createdAt"`), true)

	later.Configuration["owner"] = "finance"
	later.SchemaString = strings.Replace(later.SchemaString, `"metadata":{}`, `"metadata":{"comment":"The key"}`, 1)
	l.commit(action{Metadata: &later})
	l.Create()
	l.sync(Options{})
	equal(t, "the user's metadata", string(mustJSON(l.table().metadata)), string(mustJSON(later)))
	l.wantCurrentAndTidy()
}

func TestTheLogHoldsNoTextOfUsers(t *testing.T) {
	l := inFolder(t)
	l.Create(`"externalId":"secret"`, `"customerId":"secret"`, `"email":"secret@example.com"`, `"note":"secret"`,
		`"metadata":{"secret":"secret"}`, `"shippingAddress":{"name":"secret"}`)
	l.sync(Options{})
	if log := string(l.read(commitPath(0))); strings.Contains(log, "secret") || !strings.Contains(log, "minValues") {
		t.Fatal(log)
	}
}

func TestAFileWithStatisticsForFewerColumnsIsReplaced(t *testing.T) {
	l := inFolder(t)
	l.Create()
	l.sync(Options{})
	l.write(commitPath(0), bytes.ReplaceAll(l.read(commitPath(0)), []byte(`\"paidAt\":1,`), nil))
	equal(t, "files fetched", l.sync(Options{Release: "later"}).FilesFetched, 1)
	l.wantCurrentAndTidy()
}

func TestAnEnginesFileThatTheLogHasForgottenGoesAfterTheRetention(t *testing.T) {
	l := inFolder(t)
	l.Seed(5)
	l.sync(keepADay)
	const forgotten, usersOwn = "part-00000-8f3a-c000.snappy.parquet", "report.parquet"
	l.write(forgotten, []byte("rows"))
	l.write(usersOwn, []byte("rows"))
	l.sync(keepADay)
	equal(t, "it stays for a day", slices.Contains(l.dataFiles(), forgotten), true)
	l.sync(Options{})
	equal(t, "it stays longer", slices.Contains(l.dataFiles(), forgotten), false)
	equal(t, "a file with another name stays", slices.Contains(l.dataFiles(), usersOwn), true)
}
