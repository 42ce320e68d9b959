// Package console serves the web console at /console and the API reference at /docs, and links to both at /. It holds
// no data and needs no key: the browser calls the public API with the user's own. Its policy lets a page run only the
// embedded scripts, and lets no script turn text into markup.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed assets
var assets embed.FS

//go:embed home.html
var homePage []byte

// mediaTypes does not rely on the system's table, in which a wrong entry would stop the browser from running a module.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Routes lists the console's pages and files.
func Routes() (routes []httpapi.Route) {
	serve := func(extension string, content func() ([]byte, error), paths ...string) {
		handle := file(mediaTypes[extension], sync.OnceValues(content))
		for _, path := range paths {
			routes = append(routes, httpapi.Route{Method: http.MethodGet, Path: path, Public: true, Handle: handle})
		}
	}
	serve(".html", func() ([]byte, error) { return renderReference(contract.OpenAPI) }, "/docs", "/docs/")
	serve(".html", func() ([]byte, error) { return homePage, nil }, "/")
	// Walking an embedded folder cannot fail.
	_ = fs.WalkDir(assets, "assets", func(name string, entry fs.DirEntry, _ error) error {
		read := func() ([]byte, error) { return assets.ReadFile(name) }
		if name == "assets/index.html" {
			serve(".html", read, "/console", "/console/")
		} else if !entry.IsDir() {
			serve(path.Ext(name), read, "/console"+strings.TrimPrefix(name, "assets"))
		}
		return nil
	})
	return routes
}

// file lets a browser keep the content but makes it ask each time, so that an upgrade never meets old scripts.
func file(mediaType string, content func() ([]byte, error)) httpapi.Handler {
	return func(w http.ResponseWriter, r *httpapi.Request) error {
		body, err := content()
		if err != nil {
			return err
		}
		header := w.Header()
		header.Set("Content-Type", mediaType)
		header.Set("Content-Security-Policy", policy)
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", fmt.Sprintf(`W/"%.12x"`, sha256.Sum256(body)))
		http.ServeContent(w, r.Request, "", time.Time{}, bytes.NewReader(body))
		return nil
	}
}
