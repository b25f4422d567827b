package solr

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// requestSize is how many bytes gather before they are sent.
const requestSize = 2 << 20

// update is one add or delete.
type update struct {
	origin
	start, end int // of its member of a JSON object, with a comma before it
}

// collection is a collection or a core, and the updates that wait for it.
type collection struct {
	Locator
	client      *client
	nodes       []string // its URLs that have not failed; the first is in use
	schema      schema
	needsSchema bool

	text    []byte
	updates []update
	begun   int // the first update of the present event
}

// begin starts an event, and undo removes what was added since.
func (c *collection) begin() { c.begun = len(c.updates) }

func (c *collection) undo() {
	if c.begun < len(c.updates) {
		c.text = c.text[:c.updates[c.begun].start]
		c.updates = slices.Delete(c.updates, c.begun, len(c.updates))
	}
}

// add takes c.text with one more update appended to it.
func (c *collection) add(from origin, text []byte) error {
	start := len(c.text)
	if c.begun < len(c.updates) {
		start = c.updates[c.begun].start
	}
	if len(text)-start > maxEventText {
		return errEventText
	}
	c.updates, c.text = append(c.updates, update{from, len(c.text), len(text)}), text
	return nil
}

func (c *collection) forget() {
	clear(c.updates)
	if c.updates, c.text = c.updates[:0], c.text[:0]; cap(c.text) > 4*requestSize {
		c.updates, c.text = nil, nil
	}
}

func (c *collection) flush(ctx context.Context) error {
	defer c.forget()
	for rest := c.updates; len(rest) > 0; {
		n := 1
		for n < min(len(rest), c.BatchSize) && rest[n].start-rest[0].start < requestSize {
			n++
		}
		if err := c.send(ctx, rest[:n]); err != nil {
			c.schema.expires = time.Time{} // What comes back may have another.
			return err
		}
		rest = rest[n:]
	}
	return nil
}

// send finds a bad update by halves: Solr stops at the first, and does not say which it was.
func (c *collection) send(ctx context.Context, updates []update) error {
	first, last := updates[0], updates[len(updates)-1]
	err := c.post(ctx, c.text[first.start+len(","):last.end])
	if !mayBeDocument(err) {
		return err
	}
	if half := len(updates) / 2; half > 0 {
		if err := c.send(ctx, updates[:half]); err != nil {
			return err
		}
		return c.send(ctx, updates[half:])
	}
	// Solr and proxies answer 400 to faults of their own too, but then also to no update at all.
	if err := c.post(ctx, nil); err != nil {
		return err
	}
	if statusOf(err) == http.StatusInternalServerError {
		first.batch.Hold(first.index, err) // Either side may be at fault.
		return nil
	}
	first.batch.Reject(first.index, err)
	c.schema.expires = time.Time{} // It may have lost a field.
	return nil
}

// diskFaults is in what Solr says when it can store no document at all.
var diskFaults = []string{"Server error writing document", "Error logging add", "IndexWriter is closed", "No space left on device"}

// mayBeDocument reports whether one document can be the cause of an error.
func mayBeDocument(err error) bool {
	switch statusOf(err) {
	case http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge:
		return true
	case http.StatusInternalServerError:
		return !slices.ContainsFunc(diskFaults, func(words string) bool { return strings.Contains(err.Error(), words) })
	}
	return false
}

// post does not commit: as with Flume, the server decides when documents show.
func (c *collection) post(ctx context.Context, members []byte) error {
	// A tolerant update chain would otherwise skip bad documents, and answer 200.
	const path = "/update?wt=json&maxErrors=0"
	// This is a copy, since the transport may read on after it has a reply.
	text, err := c.request(ctx, path, slices.Concat([]byte("{"), members, []byte("}")))
	if err != nil {
		return err
	}
	var reply struct{ ResponseHeader struct{ Status *int } }
	if json.Unmarshal(text, &reply) != nil || reply.ResponseHeader.Status == nil || *reply.ResponseHeader.Status != 0 {
		return fmt.Errorf("the reply is not that of Solr to an update: %.200q", text)
	}
	return nil
}

func (c *collection) probe(ctx context.Context) error {
	if err := c.readSchema(ctx); err != nil {
		return err
	}
	return c.post(ctx, nil)
}
