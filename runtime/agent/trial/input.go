package trial

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/flumec/flumec/runtime/event"
)

const maxLine = 16 << 20

// input says how lines become events.
type input struct {
	json    bool
	headers []event.Header // of every event, unless its line has the same
}

// each calls try with each line's number and event.
func (in input) each(r io.Reader, try func(int, event.Event) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLine)
	n := 1
	for ; lines.Scan(); n++ {
		line := lines.Bytes()
		if n == 1 {
			line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		}
		e := event.Event{Headers: slices.Clone(in.headers), Body: line}
		if in.json {
			if len(bytes.TrimSpace(line)) == 0 {
				continue
			}
			if err := decode(line, &e); err != nil {
				return fmt.Errorf(`line %d is not an event such as {"headers":{"a":"1"},"body":"text"}: %w`, n, err)
			}
		}
		if err := try(n, e); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than %d MB", n, maxLine>>20)
	}
	return lines.Err()
}

// decode reads a line such as the channel commands write.
func decode(line []byte, e *event.Event) error {
	var object struct {
		Headers       map[string]string `json:"headers"`
		BinaryHeaders map[string][]byte `json:"headers_base64"`
		Body          *string           `json:"body"`
		BinaryBody    []byte            `json:"body_base64"`
	}
	if err := json.Unmarshal(line, &object); err != nil {
		return err
	}
	if e.Body = object.BinaryBody; object.Body != nil {
		e.Body = []byte(*object.Body)
	} else if e.Body == nil {
		return errors.New("it has no body")
	}
	for name, value := range object.Headers {
		e.Headers = event.Set(e.Headers, name, []byte(value))
	}
	for name, value := range object.BinaryHeaders {
		e.Headers = event.Set(e.Headers, name, value)
	}
	return nil
}
