package objectstore

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// deleteBatch is well below S3's limit of 1,000, so that a slow server answers within stallTimeout.
const deleteBatch = 250

// nullVersion is the id of an object that was put while the bucket kept no versions.
const nullVersion = "null"

// errVersionsKept marks a Delete that failed on the versions of an object.
var errVersionsKept = errors.New("the bucket keeps versions, and they could not be removed")

// version is one version of an object, or a delete marker. Without an id it stands for the current object.
type version struct {
	key    string
	id     string
	marker bool
}

// provesVersioning tells whether only a bucket that keeps versions can hold v.
func (v version) provesVersioning() bool { return v.marker || (v.id != "" && v.id != nullVersion) }

// List returns, in order, all the keys that start with prefix. In a bucket that keeps versions, these include the keys
// of which only old versions or a delete marker are left.
func (s Store) List(ctx context.Context, prefix string) ([]string, error) {
	versions, err := s.listVisible(ctx, prefix)
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, v := range versions {
		keys = append(keys, v.key)
	}
	slices.Sort(keys)
	return slices.Compact(keys), nil
}

// listVisible lists versions if it may, and otherwise the current objects. A bucket without versions must work with
// no rights to them, and some servers have no versions at all. Delete notices if versions were hidden from it.
func (s Store) listVisible(ctx context.Context, prefix string) ([]version, error) {
	versions, err := s.driver.listVersions(ctx, prefix)
	if status := s.driver.refusal(err).status; status == http.StatusForbidden || status == http.StatusNotImplemented {
		versions, err = s.driver.listCurrent(ctx, prefix)
	}
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", prefix, err)
	}
	return versions, nil
}

// Delete removes any number of objects, with all their versions and delete markers. A missing object is no error. After
// an error some may be gone. It lists the prefix that the keys share, so give it the keys of one folder.
func (s Store) Delete(ctx context.Context, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	prefix := commonPrefix(keys)
	versions, err := s.listVisible(ctx, prefix)
	if err != nil {
		return err
	}
	versions = withKeys(versions, keys)
	if !slices.ContainsFunc(versions, version.provesVersioning) {
		// Naming a version, even the null one, needs a right that a bucket without versions does not call for.
		marked, err := s.remove(ctx, withoutIDs(versions))
		if err != nil || !marked {
			return err
		}
		// The server added delete markers, so it does keep versions.
		versions, err = s.driver.listVersions(ctx, prefix)
		if err != nil {
			return fmt.Errorf("%w: list the versions of %s: %w", errVersionsKept, prefix, err)
		}
		versions = withKeys(versions, keys)
	}
	if _, err := s.remove(ctx, versions); err != nil {
		return fmt.Errorf("%w: %w", errVersionsKept, err)
	}
	return nil
}

// remove deletes in batches, and reports whether the server added or removed a delete marker.
func (s Store) remove(ctx context.Context, versions []version) (marked bool, err error) {
	for batch := range slices.Chunk(versions, deleteBatch) {
		marker, err := s.driver.remove(ctx, batch)
		if err != nil {
			return false, fmt.Errorf("delete %d objects from %s on: %w", len(batch), batch[0].key, err)
		}
		marked = marked || marker
	}
	return marked, nil
}

// alreadyGone tells whether an error code in the answer to a delete means that someone else was first.
func alreadyGone(code string) bool { return code == "NoSuchKey" || code == "NoSuchVersion" }

func withKeys(versions []version, keys []string) []version {
	wanted := make(map[string]bool, len(keys))
	for _, key := range keys {
		wanted[key] = true
	}
	return slices.DeleteFunc(versions, func(v version) bool { return !wanted[v.key] })
}

func withoutIDs(versions []version) []version {
	current := make([]version, len(versions))
	for i, v := range versions {
		current[i].key = v.key
	}
	return current
}

func commonPrefix(keys []string) string {
	prefix, last := slices.Min(keys), slices.Max(keys)
	for !strings.HasPrefix(last, prefix) {
		prefix = prefix[:len(prefix)-1]
	}
	// The cut may be inside a character.
	return strings.ToValidUTF8(prefix, "")
}
