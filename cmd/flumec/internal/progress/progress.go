// Package progress shows that slow work is going on.
package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

// Show keeps a line about a build on standard error, from a second after the call
// until done is called. It writes nothing unless that is a terminal.
func Show() (done func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	return show(os.Stderr)
}

func show(w io.Writer) (done func()) {
	const clearLine = "\r\x1b[K"
	quit := make(chan struct{})
	var shower sync.WaitGroup
	shower.Go(func() {
		for seconds := 0; ; {
			select {
			case <-time.After(time.Second):
				seconds++
				fmt.Fprintf(w, "%sflumec: building, %d s (the first build is the slowest)", clearLine, seconds)
			case <-quit:
				if seconds > 0 {
					fmt.Fprint(w, clearLine)
				}
				return
			}
		}
	})
	return func() {
		close(quit)
		shower.Wait()
	}
}
