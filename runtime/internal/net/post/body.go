package post

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"time"
)

var errRequestOver = errors.New("the request is over")

// loan lends the body of a request to the transport. That may go on reading after it has
// a reply, when the memory is already another's, so the loan can be ended.
type loan struct {
	body []byte
	// Each piece that is taken winds the timer again.
	timer   *time.Timer
	timeout time.Duration

	mu    sync.Mutex
	ended bool
}

func (l *loan) open() (io.ReadCloser, error) {
	return io.NopCloser(loanReader{l, bytes.NewReader(l.body)}), nil
}

func (l *loan) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended = true
	l.timer.Stop()
}

type loanReader struct {
	loan *loan
	rest *bytes.Reader
}

func (r loanReader) Read(p []byte) (int, error) {
	r.loan.mu.Lock()
	defer r.loan.mu.Unlock()
	if r.rest.Len() == 0 {
		return 0, io.EOF
	}
	if r.loan.ended {
		return 0, errRequestOver
	}
	r.loan.timer.Reset(r.loan.timeout)
	return r.rest.Read(p)
}
