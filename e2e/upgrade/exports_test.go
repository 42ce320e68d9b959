package upgrade

import (
	"bytes"
	"slices"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/e2e/upgrade/fixture"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func (u *upgraded) checkFinishedExports(t *testing.T) {
	for _, export := range u.Finished {
		u.checkExport(t, export)
	}
	u.wantExported(t, u.Finished[0].ID, u.ExportedOrders)
}

func (u *upgraded) checkUnfinishedExport(t *testing.T) {
	u.checkExport(t, u.Unfinished)
	u.wantExported(t, u.Unfinished.ID, u.ExportedOrders)
}

// checkExport repeats the request of an old export, and compares the files that the release had written.
func (u *upgraded) checkExport(t *testing.T, old fixture.Export) {
	t.Helper()
	repeated, err := fixture.Call[contract.Export](t.Context(), u.api, old.Request)
	if err != nil || repeated.ID != old.ID {
		t.Errorf("the repeated request for %s gives %q: %v", old.ID, repeated.ID, err)
	}
	files, err := fixture.ExportFiles(t.Context(), u.completed(t, old.ID))
	apptest.Must(t, err)
	for name, want := range old.Files {
		if !bytes.Equal(files[name], want) {
			t.Errorf("%s of %s has changed", name, old.ID)
		}
	}
}

func (u *upgraded) checkNewExports(t *testing.T) {
	start := func(request contract.ExportRequest) string {
		export, err := u.sdk(fixture.Shop).CreateExport(t.Context(), request)
		apptest.Must(t, err)
		return export.ID
	}
	live, old := u.walk(t, fixture.Shop, "/v1/orders"), u.Finished[0].FeedCursor
	whole := start(contract.ExportRequest{})
	u.wantExported(t, whole, live)
	content, head := u.completed(t, whole).State.ContentDigest, u.verifiedHead(t, fixture.Shop)
	if content == nil || *content != head.ContentDigest {
		t.Errorf("a new export has the content digest %v, and the server %s", content, head.ContentDigest)
	}
	u.wantExported(t, start(contract.ExportRequest{AsOf: old}), u.ExportedOrders)

	// Every order has changed since the old export.
	if since := u.completed(t, start(contract.ExportRequest{Since: old})); *since.Digest != head.Digest {
		t.Errorf("the changes since an old export have the digest %s, want %s", *since.Digest, head.Digest)
	}
}

func (u *upgraded) completed(t *testing.T, id string) (export contract.Export) {
	t.Helper()
	sdk := u.sdk(fixture.Shop)
	teststack.Eventually(t, "the export to end", func() bool {
		var err error
		export, err = sdk.GetExport(t.Context(), id)
		apptest.Must(t, err)
		return export.Status.Finished()
	})
	if export.Status != contract.ExportCompleted {
		t.Fatalf("%s is %s: %+v", id, export.Status, export.Error)
	}
	return export
}

// wantExported compares the lines of a JSON Lines export, in any order.
func (u *upgraded) wantExported(t *testing.T, id string, want []string) {
	t.Helper()
	u.completed(t, id)
	var got []string
	for line, err := range u.sdk(fixture.Shop).ExportRecordsRaw(t.Context(), id) {
		apptest.Must(t, err)
		got = append(got, string(line))
	}
	slices.Sort(got)
	wantSame(t, "the orders of "+id, got, slices.Sorted(slices.Values(want)))
}
