package hive

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/hive/internal/schema"
	"github.com/flumec/flumec/runtime/value/zone"
)

const (
	// defaultPartition is Hive's value for none.
	defaultPartition = "__HIVE_DEFAULT_PARTITION__"
	// The longest name of a folder, and of a partition in the metastore's database.
	maxFolder, maxPartition = 255, 767
	// maskedComma stands for a header's comma while the values are told apart. It is never UTF-8.
	maskedComma = 0xff
)

// origin is an event in its batch.
type origin struct {
	batch *sink.Batch
	index int
}

// partition is the events of one flush that go to one folder.
type partition struct {
	name     string // as in day=1/host=a, or empty in a table that has none
	values   []string
	events   []origin
	location string
}

// hold keeps the events back, while those of other partitions go on.
func (p *partition) hold(reason error) {
	for _, e := range p.events {
		if fate, _ := e.batch.Fate(e.index); fate == sink.Pending {
			e.batch.Hold(e.index, reason)
		}
	}
}

func (p *partition) reject(reason error) {
	for _, e := range p.events {
		e.batch.Reject(e.index, reason)
	}
}

// partitioner sorts events by hive.partition.
type partitioner struct {
	expander *escape.Expander
	count    int // of its values
	text     []byte
}

func newPartitioner(c *Config, log *slog.Logger) (p partitioner, err error) {
	options := escape.Options{UseLocalClock: c.UseLocalTimeStamp, RoundValue: c.RoundValue}
	if c.TimeZone != "" {
		options.Zone = zone.LoadOrGMT(c.TimeZone, log)
	}
	if c.Round {
		options.RoundUnit = map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour}[strings.ToLower(c.RoundUnit)]
	}
	p.expander = c.Partition.Bind(options)
	// The commas that an event with no headers gets are the template's own.
	options.UseLocalClock = true
	text, err := c.Partition.Bind(options).Append(nil, &event.Event{})
	if len(text) > 0 || !c.Partition.IsConstant() {
		p.count = bytes.Count(text, []byte(",")) + 1
	}
	return p, err
}

// sort returns the partitions of the events, and rejects those that can have none.
func (p *partitioner) sort(batches []*sink.Batch, keys []schema.Type) (all []*partition, err error) {
	var (
		now            = time.Now()
		byText, byName = map[string]*partition{}, map[string]*partition{}
	)
	find := func(e *event.Event) (*partition, error) {
		if p.text, err = p.expand(e, now); err != nil {
			return nil, err
		}
		if found := byText[string(p.text)]; found != nil {
			return found, nil
		}
		found, err := newPartition(string(p.text), keys)
		if err != nil {
			return nil, err
		}
		if byName[found.name] == nil {
			byName[found.name], all = found, append(all, found)
		}
		byText[string(p.text)] = byName[found.name]
		return byName[found.name], nil
	}
	for _, b := range batches {
		var found *partition // of the event before
		for i := range b.Events {
			if found == nil || p.count > 0 && !event.SameHeaders(b.Events[i].Headers, b.Events[i-1].Headers) {
				if found, err = find(&b.Events[i]); errors.Is(err, escape.ErrTimestamp) || errors.Is(err, errPartitionValue) {
					b.Reject(i, err)
					continue
				} else if err != nil {
					return nil, err
				}
			}
			found.events = append(found.events, origin{b, i})
		}
	}
	return all, nil
}

// expand returns the values between commas, with those of headers masked.
func (p *partitioner) expand(e *event.Event, now time.Time) ([]byte, error) {
	text, err := p.expander.AppendAt(p.text[:0], e, now)
	if err == nil && (!utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0) {
		err = fmt.Errorf("%w: %.100q is not text in UTF-8", errPartitionValue, text)
	}
	if err != nil || bytes.Count(text, []byte(",")) < max(p.count, 1) {
		return text, err
	}
	var masked event.Event
	for _, h := range e.Headers {
		h.Value = bytes.ReplaceAll(h.Value, []byte(","), []byte{maskedComma})
		masked.Headers = append(masked.Headers, h)
	}
	return p.expander.AppendAt(text[:0], &masked, now)
}

var errPartitionValue = errors.New("no partition can have this value")

func newPartition(text string, keys []schema.Type) (*partition, error) {
	p := &partition{}
	folders := make([]string, len(keys))
	for i := range keys {
		key, value := &keys[i], ""
		value, text, _ = strings.Cut(text, ",")
		value, err := normalise(key, strings.ReplaceAll(value, string([]byte{maskedComma}), ","))
		if err != nil {
			return nil, err
		}
		p.values, folders[i] = append(p.values, value), escapeName(key.Name)+"="+escapeName(value)
		if len(folders[i]) > maxFolder {
			return nil, fmt.Errorf("%w: the folder %.40s... would have a name of more than %d bytes", errPartitionValue, folders[i], maxFolder)
		}
	}
	if p.name = strings.Join(folders, "/"); len(p.name) > maxPartition {
		return nil, fmt.Errorf("%w: the name %.40s... has more than %d bytes", errPartitionValue, p.name, maxPartition)
	}
	return p, nil
}

// normalise gives a number or a date the one spelling that Hive's statements give it.
func normalise(key *schema.Type, value string) (string, error) {
	var v schema.Value
	switch {
	case value == "" || value == defaultPartition:
		return defaultPartition, nil
	case !v.Parse(key, []byte(value)):
		return "", fmt.Errorf("%w: column %s is of type %s, and %.100q is not", errPartitionValue, key.Name, key.Kind, value)
	case key.Kind.IsInteger():
		return strconv.FormatInt(v.Int, 10), nil
	case key.Kind == schema.Date:
		return time.Unix(0, 0).UTC().AddDate(0, 0, int(v.Int)).Format(time.DateOnly), nil
	}
	return value, nil
}

// escapeName writes a key or a value as Hive does in the name of a partition.
func escapeName(text string) string {
	var name []byte
	for _, c := range []byte(text) {
		if c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", c) >= 0 {
			name = fmt.Appendf(name, "%%%02X", c)
		} else {
			name = append(name, c)
		}
	}
	return string(name)
}
