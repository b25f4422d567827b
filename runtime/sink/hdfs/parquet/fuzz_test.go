package parquet

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"testing"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
)

// FuzzSpooled wants any spooled file to be reported as damaged, or to become a Parquet file that opens.
func FuzzSpooled(f *testing.F) {
	columns := []column{{field: field{"n", longKind}}, {field: field{"s", stringKind}}, {field: field{"m", mapKind}}}
	seed, row := beginRecord(appendPreamble(nil, columns))
	seed = appendBytes(appendBytes(appendCount(appendNull(appendNumber(seed, 7)), 1), "k"), "v")
	endRecord(seed, row)
	f.Add(seed)
	f.Add(appendPreamble(nil, nil))
	f.Add(appendPreamble(nil, []column{columns[2], {field: field{"m", longKind}}}))
	f.Fuzz(func(t *testing.T, spooled []byte) {
		var out bytes.Buffer
		err := convert(t.Context(), &out, io.NewSectionReader(bytes.NewReader(spooled), 0, int64(len(spooled))), "none")
		if errors.Is(err, errDamaged) {
			return
		}
		if err == nil {
			_, err = parquet.OpenFile(bytes.NewReader(out.Bytes()), int64(out.Len()))
		}
		if err != nil {
			t.Error(err)
		}
	})
}

// FuzzMember compares the text of a member of a body with what encoding/json finds.
func FuzzMember(f *testing.F) {
	f.Add([]byte(`{"a":1,"\u0061":"x\n","b":{"a":[null]}}`), "a")
	f.Add([]byte(` {"":null}`), "")
	f.Fuzz(func(t *testing.T, body []byte, key string) {
		var d document
		if d.read(body) != nil {
			return
		}
		got, found := d.find(stepsOf([]string{key}))
		var members map[string]json.RawMessage
		// The two replace what is not Unicode differently.
		if json.Unmarshal(body, &members) != nil || !utf8.Valid(body) || bytes.Contains(bytes.ToLower(body), []byte(`\ud`)) {
			return
		}
		want := string(members[key])
		isThere := want != "" && want != "null"
		_ = json.Unmarshal(members[key], &want) // Only a string changes it.
		if found != isThere || found && string(got) != want {
			t.Errorf("%q of %s is %q, %v; want %q", key, body, got, found, want)
		}
	})
}
