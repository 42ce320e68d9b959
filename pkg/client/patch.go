package client

import "encoding/json"

// Change is one field of a merge patch. Its zero value leaves the field alone.
type Change[T any] struct {
	present bool
	value   *T
}

// Set gives a field a value.
func Set[T any](value T) Change[T] { return Change[T]{present: true, value: &value} }

// Unset removes a field.
func Unset[T any]() Change[T] { return Change[T]{present: true} }

// IsZero reports whether the field is left alone.
func (c Change[T]) IsZero() bool { return !c.present }

// MarshalJSON writes the value, or null for Unset.
func (c Change[T]) MarshalJSON() ([]byte, error) { return json.Marshal(c.value) }

// MetadataPatch is merged into the metadata. Keys that it lacks are left alone.
type MetadataPatch map[string]Change[string]

// MarshalJSON leaves out zero changes, and writes a nil patch as one that changes nothing; null would remove data.
func (p MetadataPatch) MarshalJSON() ([]byte, error) {
	changes := make(map[string]*string, len(p))
	for key, change := range p {
		if change.present {
			changes[key] = change.value
		}
	}
	return json.Marshal(changes)
}
