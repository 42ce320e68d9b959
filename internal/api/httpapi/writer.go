package httpapi

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzhttp"

	"github.com/orderfeed/orderfeed/internal/api/admission"
)

// responseWriter notes a response's status, and accounts for what the response holds while it is sent.
type responseWriter struct {
	http.ResponseWriter
	request *Request
	status  int
}

func (w *responseWriter) WriteHeader(status int) {
	w.status = cmp.Or(w.status, status)
	if ticket := w.request.Ticket; ticket != nil {
		length, _ := strconv.Atoi(w.Header().Get("Content-Length"))
		ticket.Sending(admission.Memory, length)
		compressible := length >= gzhttp.DefaultMinSize && strings.Contains(w.request.Header.Get("Accept-Encoding"), "gzip")
		if !compressible || ticket.TakeNow(admission.Compressors, 1) != nil {
			w.Header().Set(gzhttp.HeaderNoCompression, "1")
		}
	}
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap lets streams flush and set deadlines.
func (w *responseWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
