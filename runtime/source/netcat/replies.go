package netcat

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/flumec/flumec/runtime/charset"
)

// writeSize is about the most bytes of answers in one write.
const writeSize = 64 << 10

// replies are the answers that a sender is owed, in order. They are kept as runs of
// equal ones, since a stop may put off millions.
type replies struct {
	unwritten []byte // encoded, and ahead of the runs
	runs      []run
}

type run struct {
	text  string
	times int
}

func (r *replies) add(text string, times int) {
	last := len(r.runs) - 1
	if last >= 0 && r.runs[last].text == text {
		r.runs[last].times += times
		return
	}
	r.runs = append(r.runs, run{text, times})
}

// write sends what is owed. If a stop interrupts it, the rest stays owed. No error
// is reported: a sender that has gone may still have lines to be read.
func (r *replies) write(w io.Writer, encoding charset.Charset) {
	for len(r.unwritten) > 0 || len(r.runs) > 0 {
		if len(r.unwritten) == 0 {
			r.encodeSome(encoding)
		}
		n, err := w.Write(r.unwritten)
		r.unwritten = slices.Delete(r.unwritten, 0, n)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
		if err != nil {
			*r = replies{}
		}
	}
}

// encodeSome moves answers from the first run to unwritten, which is empty.
func (r *replies) encodeSome(encoding charset.Charset) {
	first := &r.runs[0]
	for first.times > 0 && len(r.unwritten) < writeSize {
		r.unwritten = append(r.unwritten, first.text...)
		r.unwritten = append(r.unwritten, '\n')
		first.times--
	}
	if first.times == 0 {
		r.runs = slices.Delete(r.runs, 0, 1)
	}
	if !encoding.IsUTF8() {
		r.unwritten = encoding.AppendEncode(nil, r.unwritten)
	}
}
