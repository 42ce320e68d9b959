// Package docs_test checks the manual.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

// anchor is the name that GitHub gives to a heading.
func anchor(heading []byte) string {
	return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(string(heading)), ""), " ", "-")
}

type page struct{ anchors, links []string }

func readPage(t *testing.T, path string) (p page) {
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			p.anchors = append(p.anchors, anchor(node.Lines().Value(source)))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		}
		return ast.WalkContinue, nil
	})
	return p
}

// readManual returns each page by its path from the root of the repository.
func readManual(t *testing.T) map[string]page {
	t.Chdir("..")
	pages := map[string]page{}
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*.md"} {
		paths, err := filepath.Glob(pattern)
		if err != nil || len(paths) == 0 {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		for _, path := range paths {
			pages[path] = readPage(t, path)
		}
	}
	return pages
}

func TestEveryRelativeLinkLeadsToAFileAndHeading(t *testing.T) {
	pages := readManual(t)
	for path, p := range pages {
		for _, link := range p.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, heading, _ := strings.Cut(link, "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", path, link)
			} else if heading != "" && !slices.Contains(pages[target].anchors, heading) {
				t.Errorf("%s links to %s, but that page has no such heading", path, link)
			}
		}
	}
}

func TestTheReadmeLinksToEveryPageOfDocs(t *testing.T) {
	pages := readManual(t)
	for path := range pages {
		if filepath.Dir(path) == "docs" && !slices.Contains(pages["README.md"].links, path) {
			t.Errorf("README.md does not link to %s", path)
		}
	}
}
