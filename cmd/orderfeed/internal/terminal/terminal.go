// Package terminal writes a command's output: tables for people, JSON Lines for programs, and notes and progress on
// standard error. Text in a table or a note is shown, never obeyed: its control characters are spelled out.
package terminal

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/term"
)

// Terminal is a command's two output streams. Only Notef is safe for concurrent use.
type Terminal struct {
	// Tables says that a person reads the results.
	Tables bool

	out  *bufio.Writer
	bars bool

	mu    sync.Mutex
	notes io.Writer // standard error, or the bar that occupies it
}

// New writes to the process's own streams.
func New(forceJSON bool) *Terminal {
	return &Terminal{
		Tables: !forceJSON && term.IsTerminal(int(os.Stdout.Fd())),
		out:    bufio.NewWriterSize(os.Stdout, 64<<10),
		bars:   term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb",
		notes:  os.Stderr,
	}
}

// Flush writes the results so far, and reports any failure to write them.
func (t *Terminal) Flush() error { return t.out.Flush() }

// Printf writes one line of results.
func (t *Terminal) Printf(format string, args ...any) {
	fmt.Fprintln(t.out, Escape(fmt.Sprintf(format, args...)))
}

// Notef writes one line to standard error.
func (t *Terminal) Notef(format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	fmt.Fprintln(t.notes, Escape(fmt.Sprintf(format, args...)))
}

// Raw writes a line of JSON in the bytes given.
func (t *Terminal) Raw(line json.RawMessage) {
	_, _ = t.out.Write(line) // Flush reports it.
	_ = t.out.WriteByte('\n')
}

// JSON writes a value as one line. Any json.RawMessage in it keeps its bytes.
func (t *Terminal) JSON(value any) error {
	encoder := json.NewEncoder(t.out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Result writes a command's one result: a sentence for a person, or else the value.
func (t *Terminal) Result(value any, format string, args ...any) error {
	if !t.Tables {
		return t.JSON(value)
	}
	t.Printf(format, args...)
	return nil
}

// Escape spells out each character that could move the cursor, begin an escape sequence or reorder the line.
func Escape(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}
