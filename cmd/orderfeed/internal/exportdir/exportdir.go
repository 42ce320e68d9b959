// Package exportdir decides which export belongs in a folder: the one begun there, or a new one.
//
// A folder never mixes two exports, a finished one is never replaced, and an old one is never passed off as new.
package exportdir

import (
	"context"
	"fmt"
	"os"

	"github.com/gofrs/flock"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Lock creates the folder and keeps other exports out of it, as two would append to the same partial files.
func Lock(dir string) (unlock func(), err error) {
	_, err = os.Stat(dir)
	created := err != nil
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	// Some network file systems cannot lock a folder. There the hashes still protect the result.
	locked, err := lock.TryLock()
	if !locked && err == nil {
		return nil, fmt.Errorf("another export is being saved to %s", dir)
	}
	return func() {
		if created {
			os.Remove(dir) // only if the export left it empty
		}
		lock.Close()
	}, nil
}

// CheckEarlier looks at the folder, if any, from which parts are to be copied. It does so before an export is started.
func CheckEarlier(dir string, notef func(string, ...any)) error {
	if dir == "" {
		return nil
	}
	_, complete, err := client.FolderExport(dir)
	if err != nil {
		return fmt.Errorf("--reuse: %w", err)
	}
	if !complete {
		notef("%s holds no finished export; downloading every part.", dir)
	}
	return nil
}

// Choose returns the id of the export to download into dir, and starts that export if need be.
func Choose(
	ctx context.Context, api *client.Client, dir string, request contract.ExportRequest, notef func(string, ...any),
) (string, error) {
	id, complete, err := client.FolderExport(dir)
	if err != nil {
		return "", err
	}
	if id == "" {
		export, err := api.CreateExport(ctx, request)
		return export.ID, err
	}
	begun, err := api.GetExport(ctx, id)
	expired := contract.HasCode(err, contract.CodeExportExpired)
	switch {
	case contract.HasCode(err, contract.CodeNotFound):
		return "", fmt.Errorf("%s holds export %s, which was deleted or is another server's or tenant's; "+
			"choose another folder", dir, id)
	case err != nil && !expired:
		return "", err
	case complete && !expired && optionsOf(begun.Request) != optionsOf(request):
		return "", fmt.Errorf("%s already holds a finished export with other options, %s; "+
			"choose another folder or remove that one", dir, id)
	case complete:
		current := !expired
		if current && request.AsOf == "" {
			current, err = isLatest(ctx, api, begun)
			if err != nil {
				return "", err
			}
		}
		if !current {
			return "", fmt.Errorf("%s already holds a finished export, %s; choose another folder or remove that one", dir, id)
		}
		notef("%s already holds this snapshot; checking its files.", dir)
		return id, nil
	case expired:
		notef("Export %s has expired; starting over.", id)
	case begun.Status == contract.ExportFailed || begun.Status == contract.ExportCancelled:
		notef("Export %s ended as %s; starting over.", id, begun.Status)
	case optionsOf(begun.Request) != optionsOf(request):
		return "", fmt.Errorf("%s holds part of an export with other options; "+
			"choose another folder, or finish that one with --id %s", dir, id)
	default:
		_, err := api.ListChanges(ctx, client.FeedQuery{Cursor: begun.FeedCursor, Limit: 1})
		if err == nil {
			notef("Resuming export %s, a snapshot of %s.", id, begun.SnapshotAt)
			return id, nil
		}
		if !contract.HasCode(err, contract.CodeCursorExpired) {
			return "", err
		}
		notef("The feed was reset or no longer reaches back to export %s; starting over.", id)
	}
	return StartOver(ctx, api, dir, request)
}

// isLatest reports whether no order has changed since the export. It asks the feed, as two different cursors may mean
// the same position.
func isLatest(ctx context.Context, api *client.Client, export contract.Export) (bool, error) {
	after, err := api.ListChanges(ctx, client.FeedQuery{Cursor: export.FeedCursor, Limit: 1})
	if contract.HasCode(err, contract.CodeCursorExpired) {
		return false, nil
	}
	return len(after.Events) == 0 && !after.HasMore, err
}

// StartOver starts a new export in place of the unfinished one in dir, and returns its id.
func StartOver(ctx context.Context, api *client.Client, dir string, request contract.ExportRequest) (string, error) {
	// The old files stay until the server has accepted the new request.
	export, err := api.CreateExport(ctx, request)
	if err != nil {
		return "", err
	}
	return export.ID, client.DiscardDownload(dir, export.ID)
}
