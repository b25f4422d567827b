package trial

import (
	"slices"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/regex"
)

// Multiline has the settings by which a TAILDIR source joins lines into records.
type Multiline struct {
	Start, Continue regex.Matcher // Either may be nil.
	MaxLineBytes    int
}

// Join has the lines of the input joined as the source would join them.
func (t *Trial) Join(m Multiline) { t.multiline = &m }

// begins reports whether a line begins a record. A pattern that gives up has not matched.
func (m Multiline) begins(line []byte) bool {
	if m.Continue != nil {
		if matched, _ := m.Continue.Match(line); matched {
			return false
		}
	}
	if m.Start == nil {
		return true
	}
	matched, _ := m.Start.Match(line)
	return matched
}

// joiner tries each record once it is whole, under the number of its first line.
type joiner struct {
	Multiline
	try    func(int, event.Event) error
	record event.Event
	first  int // 0 while there is no record
}

func (j *joiner) add(n int, line event.Event) error {
	fits := len(j.record.Body)+1+len(line.Body) <= j.MaxLineBytes
	if j.first > 0 && fits && !j.begins(line.Body) {
		j.record.Body = append(append(j.record.Body, '\n'), line.Body...)
		return nil
	}
	err := j.flush()
	j.first = n
	j.record = event.Event{Headers: line.Headers, Body: slices.Clone(line.Body)}
	return err
}

func (j *joiner) flush() error {
	if j.first == 0 {
		return nil
	}
	return j.try(j.first, j.record)
}
