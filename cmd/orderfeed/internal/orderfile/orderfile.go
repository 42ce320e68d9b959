// Package orderfile turns users' files into orders' JSON, each with its place in the file.
package orderfile

import (
	"fmt"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Order is what a file says of one order. It has either JSON or a Fault.
type Order struct {
	Place Place
	// JSON belongs to the receiver. It is not empty, but it is as the user wrote it, so it may be invalid.
	JSON  []byte
	Fault *contract.Error
}

// Place is where an order stands in its file.
type Place struct {
	File string
	// Line counts from 1.
	Line int
}

func (p Place) String() string { return fmt.Sprintf("%s, line %d", p.File, p.Line) }

func malformed(format string, args ...any) *contract.Error {
	return contract.Errorf(contract.CodeMalformedRequest, format, args...)
}
