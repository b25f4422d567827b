// Package morphline is what a compiled Kite morphline calls: records, and a type
// for each command that holds its settings.
//
// A command that passes its record on has the method Apply, which reports
// whether it succeeded. One that makes records is given the rest of the
// morphline as a Step. Nothing here is safe for concurrent use.
package morphline

import (
	"fmt"

	"github.com/flumec/flumec/runtime/event"
)

// Step is a morphline from some command on. It reports whether all succeeded.
type Step func(*Record) bool

// Host is the component that runs a morphline. A command that works with the
// component itself finds what it needs here.
type Host interface {
	// Emit takes a record that has passed the last command. The record may change
	// afterwards, but the bytes of its values last until the next Run.
	Emit(*Record) bool
}

// Program is a compiled morphline. Each call makes an instance of it.
type Program func(Host) Step

// File holds the keys that name a morphline. The compiler reads all three to make Program.
type File struct {
	// Which morphline of the file to run. Without it: the first.
	ID string `key:"morphlineId" flags:"early"`
	// Values for the file's ${NAME}, which win over its own.
	Variables []Variable `key:"morphlineVariable.*"`
	// The HOCON file, which flumec reads when it compiles. The agent does not need it.
	Program Program `key:"morphlineFile" flags:"required"`
}

// Variable overrides one setting of a morphline file.
type Variable struct {
	// Its path.
	Name string `flags:"name"`
	// Its value.
	Value string `flags:"value early"`
}

// Bounds on what a morphline may make of one event.
const (
	maxValues = 10_000
	maxText   = 256 << 20
	keptText  = 1 << 20 // A larger buffer is not kept for the next event.
)

var (
	errValues = fmt.Errorf("a record has more than %d values", maxValues)
	errText   = fmt.Errorf("the commands made more than %d MB of text from one event", maxText>>20)
)

// Runner passes events through one instance of a morphline.
type Runner struct {
	first   Step
	records []*Record
	used    int    // of records
	text    []byte // what the values of the present event point into
	scratch []byte
	members []member
	raised  error
	command string // the last that began
}

// NewRunner returns a runner of p.
func NewRunner(p Program, host Host) *Runner { return &Runner{first: p(host)} }

// Run reports whether the morphline succeeded on e. An error is what Kite throws
// as an exception.
func (run *Runner) Run(e *event.Event) (bool, error) {
	run.used, run.text, run.raised = 0, run.text[:0], nil
	if cap(run.text) > keptText {
		run.text, run.scratch = nil, nil
	}
	r := run.record()
	for _, h := range e.Headers {
		r.add(h.Name, Value{Text, h.Value})
	}
	if len(e.Body) > 0 {
		r.add(Body, Value{Bytes, e.Body})
	}
	return run.first(r), run.raised
}

// LastCommand names the command at which the last Run ended, as in "grok (morphline.conf:12)".
func (run *Runner) LastCommand() string { return run.command }

func (run *Runner) record() *Record {
	if run.used == len(run.records) {
		run.records = append(run.records, &Record{run: run})
	}
	r := run.records[run.used]
	run.used, r.Fields = run.used+1, r.Fields[:0]
	return r
}

// keep returns a lasting copy of text, which was built on scratch[:0].
func (run *Runner) keep(text []byte) []byte {
	start := len(run.text)
	if run.scratch = text; start+len(text) > maxText {
		run.raised = errText
		return nil
	}
	run.text = append(run.text, text...)
	return run.text[start:len(run.text):len(run.text)]
}
