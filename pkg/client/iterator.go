package client

import (
	"errors"
	"iter"
)

// errStopped unwinds a producer whose consumer has left its loop.
var errStopped = errors.New("iteration stopped")

// sequence makes an iterator of a function that emits values and returns an error. emit fails once the consumer has
// left, and produce must then return.
func sequence[T any](produce func(emit func(T) error) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		stopped := false
		err := produce(func(value T) error {
			if !stopped {
				stopped = !yield(value, nil)
			}
			if stopped {
				return errStopped
			}
			return nil
		})
		if err != nil && !stopped {
			yield(*new(T), err)
		}
	}
}

// flatten yields the members of each group.
func flatten[G, T any](groups iter.Seq2[G, error], members func(G) []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for group, err := range groups {
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, member := range members(group) {
				if !yield(member, nil) {
					return
				}
			}
		}
	}
}
