package replica_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/replica"
)

// forge changes an order's row and its checksum, as if the server had once sent this content.
func (m *mirror) forge(id string) {
	m.t.Helper()
	var data string
	const edited = "SELECT json_set(data, '$.total', '0.01') FROM orders WHERE id = ?"
	apptest.Must(m.t, m.reader.QueryRow(edited, id).Scan(&data))
	checksum := int32(crc32.Checksum([]byte(data), crc32.MakeTable(crc32.Castagnoli)))
	m.exec("UPDATE orders SET data = ?, checksum = ? WHERE id = ?", data, checksum, id)
}

func TestVerifyRepairsOtherContentAtTheSameVersion(t *testing.T) {
	eachSnapshot(t, func(t *testing.T, m *mirror) {
		ids := m.Seed(3)
		m.sync(replica.Options{})
		m.forge(ids[1])
		m.Create()
		run := m.sync(replica.Options{Verify: true})
		wantRepaired(t, run, ids[1])
		if !strings.Contains(run.Notes[0], "content digest") || *run.ContentDigest != m.Head().ContentDigest {
			t.Errorf("the run is %+v", run)
		}
	})
}

func TestVerifyRepairsAValueOfAnotherType(t *testing.T) {
	m := start(t)
	ids := m.Seed(2)
	m.sync(replica.Options{})
	for _, edit := range []string{
		"version = 1.5", "version = '1x'", "version = CAST(version AS BLOB)", "data = CAST(data AS BLOB)",
		"checksum = checksum + 0.25 * sign(checksum)", "id = CAST(id AS BLOB)",
	} {
		m.exec("UPDATE orders SET "+edit+" WHERE id = ?", ids[0])
		if run := m.sync(replica.Options{Verify: true}); !run.Verified || run.Repaired == 0 || run.RepairedIDs[0] != ids[0] {
			t.Errorf("after %s, the run is %+v", edit, run)
		}
	}
}

func TestAPlainRunRepairsMissingOrExtraRowsAndClaimsNoContent(t *testing.T) {
	m := start(t)
	ids := m.Seed(5)
	m.sync(replica.Options{})
	for _, edit := range []string{"DELETE FROM orders WHERE id = ?", "INSERT INTO orders VALUES (? || 'x', 1, '{}', 0)"} {
		m.exec(edit, ids[0])
		if run := m.sync(replica.Options{}); run.Repaired != 1 {
			t.Errorf("after %s, the run is %+v", edit, run)
		}
	}
	m.forge(ids[1])
	if run, err := m.try(t.Context(), replica.Options{}); err != nil || run.Verified || run.ContentDigest != nil {
		t.Errorf("%v in %+v", err, run)
	}
}

func TestAnOrderChangedInTheServersDatabaseFailsTheRunAndIsNamed(t *testing.T) {
	eachSnapshot(t, func(t *testing.T, m *mirror) {
		m.Seed(3)
		follower := newMirror(t, m.Caller)
		follower.key = m.key
		follower.through(passOn).sync(replica.Options{})
		id := m.Create(`"note":"true"`).ID
		setNote := func(from, to string) {
			result, err := m.DB().Collection("orders").UpdateOne(t.Context(), bson.M{"note": from}, bson.M{"$set": bson.M{"note": to}})
			if err != nil || result.ModifiedCount != 1 {
				t.Fatalf("%+v, %v", result, err)
			}
		}
		setNote("true", "false")
		// One replica meets the order in its first snapshot, and the other in the feed.
		for _, m := range []*mirror{m, follower} {
			run, err := m.try(t.Context(), replica.Options{Verify: true})
			if !contract.HasCode(err, contract.CodeDigestMismatch) || !strings.Contains(run.Error, id) || run.Verified {
				t.Fatalf("%v in %+v", err, run)
			}
		}
		setNote("false", "true")
		m.sync(replica.Options{Verify: true})
		follower.sync(replica.Options{Verify: true})
	})
}

func TestAnExportWithAnotherContentDigestIsNotSwappedIn(t *testing.T) {
	m := start(t)
	m.Seed(3)
	m.through(func(r *http.Request) (*http.Response, error) {
		response, err := passOn(r)
		if err != nil || r.Method != http.MethodGet || !strings.HasPrefix(r.URL.Path, "/v1/exports/") ||
			strings.HasSuffix(r.URL.Path, "/events") {
			return response, err
		}
		defer response.Body.Close()
		var export contract.Export
		if err := json.NewDecoder(response.Body).Decode(&export); err != nil {
			return nil, err
		}
		*export.State.ContentDigest++
		return answer(http.StatusOK, export)
	})
	if run := m.sync(replica.Options{}); len(run.Notes) != 1 || !strings.Contains(run.Notes[0], "has content digest") {
		t.Errorf("the run is %+v", run)
	}
}

func TestALoadBegunWithoutAContentDigestResumes(t *testing.T) {
	m, begun := interruptLoad(t)
	m.exec("UPDATE orderfeed_state SET checkpoint = json_remove(checkpoint, '$.load.stagedContent')")
	if run := m.sync(replica.Options{Verify: true}); run.Read != 500-begun.Staged.Count || len(run.Notes) != 0 {
		t.Errorf("after %+v came %+v", begun, run)
	}
}

func TestOrdersThatTradedUniqueValuesAreReloaded(t *testing.T) {
	eachSnapshot(t, func(t *testing.T, m *mirror) {
		m.exec("CREATE UNIQUE INDEX one_note ON orders (data ->> 'note')")
		first := m.Create(`"note":"1"`).ID
		second := m.Create(`"note":"2"`).ID
		m.sync(replica.Options{})
		trade := func(firstNote, secondNote string) {
			m.note(first, "free")
			m.note(second, secondNote)
			m.note(first, firstNote)
			m.resetFeed()
		}
		trade("2", "1")
		wantCounts(t, m.sync(replica.Options{Verify: true}), replica.Counts{Updated: 2})

		// One of the two changes again between the snapshot and the second offer.
		trade("1", "2")
		changed := false
		m.sync(replica.Options{Verify: true, Progress: func(p replica.Progress) {
			if p.Phase == replica.PhaseSwapping && !changed {
				changed = true
				_, err := m.SDK.TransitionOrder(context.Background(), first, contract.Approval, nil)
				apptest.Must(t, err)
			}
		}})
	})
}

func TestManyExceptionsAreOfferedAgainInShortURLs(t *testing.T) {
	m := start(t)
	m.Seed(260)
	m.exec("CREATE TRIGGER closed BEFORE INSERT ON orders BEGIN SELECT RAISE(ABORT, 'closed'); END")
	if _, err := m.try(t.Context(), replica.Options{}); !errors.Is(err, replica.ErrRefused) {
		t.Fatal(err)
	}
	m.exec("DROP TRIGGER closed")
	withCursor := 0
	m.through(func(r *http.Request) (*http.Response, error) {
		if length := len(r.URL.String()); length > 6<<10 {
			return answer(http.StatusRequestURITooLong, fmt.Sprint(length))
		}
		if query := r.URL.Query(); query.Has("ids") {
			if query.Has("cursor") {
				withCursor++
			}
			query.Set("limit", "30") // as when large orders fill a page early
			r = r.Clone(r.Context())
			r.URL.RawQuery = query.Encode()
		}
		return passOn(r)
	})
	if run := m.sync(replica.Options{}); run.New != 260 || withCursor == 0 {
		t.Errorf("%d requests had a cursor in %+v", withCursor, run)
	}
}
