package main

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/runner/report"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

func terminal() report.Terminal {
	return report.Terminal{Colour: isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == ""}
}

const clearLine = "\r\x1b[K"

func logStatement(q result.Query) {
	entry := fmt.Sprintf("-- %s: %s, %.3f s\n%s;", q.Source, q.Purpose, q.Seconds, q.SQL)
	if entry = strings.Join(metrics.Map(strings.Split(entry, "\n"), report.Printable), "\n"); isTerminal(os.Stderr) {
		entry = clearLine + entry
	}
	fmt.Fprintln(os.Stderr, entry)
}

// showProgress keeps one line up to date on standard error, if that is a terminal. stop clears it.
func showProgress(name string) (update func(done, total int), stop func()) {
	if !isTerminal(os.Stderr) {
		return nil, func() {}
	}
	var counts atomic.Pointer[[2]int]
	counts.Store(&[2]int{})
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		start, frames := time.Now(), []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		ticks := time.NewTicker(100 * time.Millisecond)
		defer ticks.Stop()
		for frame := 0; ; frame++ {
			select {
			case <-stopping:
				fmt.Fprint(os.Stderr, clearLine)
				return
			case <-ticks.C:
				n := counts.Load()
				fmt.Fprintf(os.Stderr, "%s%c %.30s: %d of %d steps done, %.1f s", clearLine, frames[frame%len(frames)],
					report.Printable(name), n[0], n[1], time.Since(start).Seconds())
			}
		}
	}()
	return func(done, total int) { counts.Store(&[2]int{done, total}) }, func() {
		close(stopping)
		<-stopped
	}
}
