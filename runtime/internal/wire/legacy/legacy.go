// Package legacy turns the events of Flume 0.9 into today's.
package legacy

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/net/intake"
)

var priorities = [...]string{"FATAL", "ERROR", "WARN", "INFO", "DEBUG", "TRACE"}

// Event is an event of Flume 0.9. Its bytes must last as long as the batch.
type Event struct {
	Timestamp, Priority, Nanos int64
	Host, Body                 []byte

	fields [][2][]byte
}

// SetField adds one of the event's fields.
func (e *Event) SetField(name, value []byte) error {
	if e.fields = append(e.fields, [2][]byte{name, value}); len(e.fields) > intake.MaxEventHeaders {
		return fmt.Errorf("the event has more than %d fields", intake.MaxEventHeaders)
	}
	return nil
}

// AddTo adds the event to a batch. A field wins over a header of its name.
func (e *Event) AddTo(b *event.Batch) error {
	if e.Priority < 0 || e.Priority >= int64(len(priorities)) {
		return fmt.Errorf("no priority has the number %d", e.Priority)
	}
	u := intake.NewBuilder()
	defer u.Release()
	var digits [20]byte
	err := errors.Join(
		u.Set([]byte("host"), e.Host),
		u.Set([]byte("timestamp"), b.Copy(strconv.AppendInt(digits[:0], e.Timestamp, 10))),
		u.Set([]byte("pri"), b.Copy([]byte(priorities[e.Priority]))),
		u.Set([]byte("nanos"), b.Copy(strconv.AppendInt(digits[:0], e.Nanos, 10))),
	)
	for _, field := range append(e.fields, [2][]byte{[]byte("FlumeOG"), []byte("yes")}) {
		if err == nil {
			err = u.Set(field[0], field[1])
		}
	}
	if err != nil {
		return err
	}
	return u.Add(b, e.Body)
}
