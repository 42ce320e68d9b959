package terminal

import (
	"io"
	"os"
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// Bar shows how far long work is, if standard error is a terminal. Notes appear above it.
type Bar struct {
	terminal *Terminal
	progress *mpb.Progress
	bar      *mpb.Bar
	caption  atomic.Value
}

// Bar starts a bar. Close it before writing results.
func (t *Terminal) Bar(name string) *Bar {
	b := &Bar{terminal: t}
	if !t.bars {
		return b
	}
	b.caption.Store("")
	b.progress = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(30))
	b.bar = b.progress.AddBar(0,
		mpb.PrependDecorators(decor.Name(name), decor.Percentage(decor.WC{W: 6})),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return b.caption.Load().(string) })))
	t.sendNotesTo(b.progress)
	return b
}

// Set moves the bar. total may change, and is 0 while unknown.
func (b *Bar) Set(done, total int64, caption string) {
	if b.bar != nil {
		b.caption.Store(Escape(caption))
		b.bar.SetTotal(total, false)
		b.bar.SetCurrent(min(done, total))
	}
}

// Close takes the bar off the screen. Calling it again does nothing.
func (b *Bar) Close() {
	if b.bar != nil {
		b.terminal.sendNotesTo(os.Stderr)
		b.bar.Abort(true)
		b.progress.Wait()
		b.bar = nil
	}
}

func (t *Terminal) sendNotesTo(w io.Writer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.notes = w
}
