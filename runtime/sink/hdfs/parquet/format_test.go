package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/event"
)

// spoolOf returns the spooled form of events, and why any were refused.
func spoolOf(columns []Column, events ...event.Event) (spooled []byte, refusals error) {
	encoder := fileType(columns...).Layout().Serializer.NewEncoder()
	for i := range events {
		var err error
		spooled, err = encoder.Append(spooled, &events[i])
		refusals = errors.Join(refusals, err)
	}
	return encoder.Flush(spooled), refusals
}

func sectionOf(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func fileOf(t *testing.T, codec string, columns []Column, events ...event.Event) *parquet.File {
	t.Helper()
	spooled, err := spoolOf(columns, events...)
	must(t, err)
	var out bytes.Buffer
	must(t, convert(t.Context(), &out, sectionOf(spooled), codec))
	return parse(t, out.Bytes())
}

func TestDefaultColumns(t *testing.T) {
	for codec := range codecs {
		before := time.Now().UnixMicro()
		file := fileOf(t, codec, nil, agenttest.Event("\xff\x00", "timestamp", "1709600825678", "empty", ""), agenttest.Event(""))
		const schema = "[[timestamp] [headers key_value key] [headers key_value value] [body]]"
		if got := fmt.Sprint(file.Schema().Columns()); got != schema {
			t.Errorf("the columns are %s", got)
		}
		rows := rowsOf(t, file)
		if want := "1709600825678000|timestamp|empty|1709600825678||\xff\x00"; rows[0] != want {
			t.Errorf("the row is %q, want %q", rows[0], want)
		}
		clock, rest, _ := strings.Cut(rows[1], "|")
		written, _ := strconv.ParseInt(clock, 10, 64)
		if written < before || written > time.Now().UnixMicro() || rest != "<null>|<null>|" {
			t.Errorf("with no headers, the row is %q", rows[1])
		}
	}
}

func TestValues(t *testing.T) {
	const refused = "refused"
	second := func([]byte) (int64, error) { return 1000, nil }
	for _, test := range []struct {
		column Column
		values map[string]string // JSON, and what it becomes
	}{
		{Column{}, map[string]string{`"a\u00e9\n"`: "aé\n", `""`: "", `12.50`: "12.50", `{"a": [1]}`: `{"a": [1]}`, `null`: "<null>", `"null"`: "null", "\"\xff\"": refused, `"cut`: refused}},
		{Column{Type: "binary"}, map[string]string{"\"\xff\"": "\xff"}},
		{Column{Type: "int"}, map[string]string{`-2147483648`: "-2147483648", `"7"`: "7", `200.00`: "200", `2147483648`: refused, `1.5`: refused, `1.0e3`: refused, `""`: refused, `true`: refused}},
		{Column{Type: "long"}, map[string]string{`9223372036854775807`: "9223372036854775807", `9223372036854775808`: refused}},
		{Column{Type: "double"}, map[string]string{`0.1`: "0.1", `"-2e3"`: "-2000", `1e999`: refused, `"0x1p2"`: refused, `"1_0"`: refused, `[]`: refused}},
		{Column{Type: "boolean"}, map[string]string{`true`: "true", `"FALSE"`: "false", `1`: refused}},
		{Column{Type: "timestamp"}, map[string]string{`1709600825678`: "1709600825678000", `-1`: "-1000", `"2024-03-05T09:07:05.678901+08:00"`: "1709600825678901", `"noon"`: refused, `""`: refused}},
		{Column{Type: "timestamp", Unit: "seconds"}, map[string]string{`1709600825.678901`: "1709600825678901", `1709600825678`: refused, `253402300800`: refused}},
		{Column{Type: "timestamp", Unit: "nanoseconds"}, map[string]string{`1709600825678901234`: "1709600825678901"}},
		{Column{Type: "timestamp", Pattern: second}, map[string]string{`"any"`: "1000000"}},
	} {
		test.column.Name, test.column.Path = "c", "v"
		columns := []Column{test.column}
		for value, want := range test.values {
			e := agenttest.Event(`{"v":` + value + `}`)
			got := refused
			spooled, err := spoolOf(columns, e)
			if err == nil {
				got = rowsOf(t, fileOf(t, "none", columns, e))[0]
			}
			if got != want || err != nil && len(spooled) > 0 {
				t.Errorf("%s as %q is %q, want %q (%v)", value, test.column.Type, got, want, err)
			}
		}
	}
}

func TestSources(t *testing.T) {
	columns := []Column{
		{Name: "z", Path: "a.list[1].b"}, {Name: "host"}, {Name: "body", Header: "other"}, {Name: "first", Path: "[0]"}, {Name: "dotted", Path: `["x.y"]`},
	}
	got := rowsOf(t, fileOf(t, "none", columns,
		agenttest.Event(`{"a":1,"\u0061":{"list":[0,{"b":"old","b":"new"}]},"x.y":2}`, "host", "h", "other", "o"),
		agenttest.Event(` [ "one" ] `),
		agenttest.Event(`{"a":{"list":7}}`),
		agenttest.Event(`{}`),
	))
	const nothing = "<null>|<null>|<null>|<null>|<null>"
	want := []string{"new|h|o|<null>|2", "<null>|<null>|<null>|one|<null>", nothing, nothing}
	if !slices.Equal(got, want) {
		t.Errorf("the rows are %q, want %q", got, want)
	}
}

func TestRowsOfAnySizeFillSeveralGroups(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	sizes := rand.New(random)
	var events []event.Event
	for total := 0; total < maxGroupSize+1<<20; {
		body := make([]byte, sizes.IntN(1<<sizes.IntN(20)))
		_, _ = random.Read(body) // It cannot fail.
		events = append(events, event.Event{Body: body})
		total += len(body)
	}
	file := fileOf(t, "snappy", []Column{{Name: "body"}}, events...)
	if n := len(file.RowGroups()); n != 2 {
		t.Errorf("there are %d row groups, want 2", n)
	}
	if !slices.Equal(rowsOf(t, file), agenttest.Bodies(events)) {
		t.Error("the bodies have changed")
	}
}

func TestADamagedSpoolIsAnErrorAndNoPanic(t *testing.T) {
	first, _ := spoolOf(nil, agenttest.Event("one", "a", "b"))
	whole, _ := spoolOf(nil, agenttest.Event("one", "a", "b"), agenttest.Event("two"))
	for size := len(first) + 1; size < len(whole); size++ {
		if err := convert(t.Context(), io.Discard, sectionOf(whole[:size]), "none"); !errors.Is(err, errDamaged) {
			t.Errorf("cut at %d: %v", size, err)
		}
	}
	for i := range whole {
		for _, b := range []byte{0, 1, 0xff} {
			changed := slices.Clone(whole)
			changed[i] = b
			if err := convert(t.Context(), io.Discard, sectionOf(changed), "none"); err != nil && !errors.Is(err, errDamaged) {
				t.Errorf("byte %d set to %d: %v", i, b, err)
			}
		}
	}
}
