// Command generate writes the files that follow from the definition of the order. `go generate ./...` runs it, with
// the root of the repository as its argument.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"go/format"
	"log"
	"os"
	"path/filepath"
	"strings"
)

const (
	// notice starts a generated file, in the form that Go's tools know.
	notice = "Code generated from pkg/contract/order.go by go generate. DO NOT EDIT."
	// In a file that is also written by hand, the generated lines lie between two lines with these words.
	startMark = "Generated from pkg/contract/order.go: start"
	endMark   = "Generated from pkg/contract/order.go: end"
)

// target is a generated file, or with partial the marked lines in one.
type target struct {
	path    string
	partial bool
	write   func(*writer)
}

var targets = []target{
	{"pkg/contract/openapi.yaml", true, writeOpenAPI},
	{"pkg/client/patch_fields.go", false, writePatch},
	{"services/console/order.d.ts", false, writeTypeScript},
	{"services/console/assets/columns.js", false, writeConsoleColumns},
	{"docs/fields.md", false, writeFieldTable},
	{"docs/loading-exports.md", true, writeLoadRecipes},
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate ROOT")
	}
	stale, err := staleFiles(os.Args[1])
	for path, content := range stale {
		err = errors.Join(err, os.WriteFile(path, content, 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// staleFiles returns the right content of each file that has another.
func staleFiles(root string) (map[string][]byte, error) {
	descriptions, err := readDescriptions(filepath.Join(root, "pkg/contract"))
	if err != nil {
		return nil, err
	}
	stale := map[string][]byte{}
	for _, target := range targets {
		path := filepath.Join(root, target.path)
		old, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
		content, err := target.content(string(old), descriptions)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if !bytes.Equal(content, old) {
			stale[path] = content
		}
	}
	return stale, nil
}

func (t target) content(old string, descriptions descriptions) ([]byte, error) {
	w := &writer{descriptions: descriptions}
	t.write(w)
	if filepath.Ext(t.path) == ".go" {
		return format.Source(w.Bytes())
	}
	if !t.partial {
		return w.Bytes(), nil
	}
	start, end := strings.Index(old, startMark), strings.Index(old, endMark)
	if start < 0 || end < start {
		return nil, fmt.Errorf("needs a line with %q and a later one with %q", startMark, endMark)
	}
	start += strings.IndexByte(old[start:], '\n') + 1
	end = strings.LastIndexByte(old[:end], '\n') + 1
	return []byte(old[:start] + w.String() + old[end:]), nil
}

// writer collects the lines of a target.
type writer struct {
	bytes.Buffer
	descriptions descriptions
}

func (w *writer) line(layout string, args ...any) { fmt.Fprintf(w, layout+"\n", args...) }
