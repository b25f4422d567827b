package jsonscan

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/internal/scan"
)

var samples = []string{
	``, ` `, `{}`, `[ ]`, `0`, `-0.5e+10`, `01`, `1.`, `-`, `1e`, `true`, `nul`, `{} {}`, `{"a":1,}`, `[1,]`, `{a:1}`, "\"\t\"", "\"\xff\"", "\x00",
	`"\u00e9\ud83d\ude00\ud83d\u0041\udc00\/\\\" and a long tail with a ! and a # in it"`, `"\x"`, `"\u12g4"`, "\ufeff{}\r",
	`{ "common" : {"ar":"230000","名":"值"} , "list":[1, "two", {"3":null}, [false]], "ts":1700000000123 }`,
}

func agree(t *testing.T, data []byte) {
	t.Helper()
	skimAgrees(t, data)
	plain, err := bytes.TrimPrefix(data, []byte("\ufeff")), new(Outline).Read(data)
	if errors.Is(err, ErrTooDeep) && bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > MaxDepth {
		return
	}
	if want := json.Valid(plain); (err == nil) != want {
		t.Fatalf("%q: got %v, and encoding/json says valid is %v", data, err, want)
	} else if !want || !utf8.Valid(data) {
		return
	}
	switch value := bytes.TrimSpace(plain); value[0] {
	case '"':
		var want string
		if err := json.Unmarshal(value, &want); err != nil || string(AppendText(nil, value)) != want {
			t.Fatalf("%q: got %q, want %q (%v)", data, AppendText(nil, value), want, err)
		}
	case '{':
		var want map[string]json.RawMessage
		got := map[string][]byte{}
		for it := ItemsOf(value); it.Next(); {
			got[string(AppendText(nil, it.Key))] = it.Value
		}
		if err := json.Unmarshal(value, &want); err != nil || len(got) != len(want) {
			t.Fatalf("%q: got %q, want %q (%v)", data, got, want, err)
		}
		for key := range want {
			if !bytes.Equal(got[key], want[key]) {
				t.Fatalf("%q: got %q, want %q", data, got, want)
			}
		}
	}
}

// skimAgrees checks that skim finds what the slow way does, and leaves it only what is wrong or deep.
func skimAgrees(t *testing.T, data []byte) {
	t.Helper()
	start := Start(data)
	if len(data) < scan.MinRunsText || At(data, start) != '{' {
		return
	}
	var quick, slow Outline
	for i := range quick.runs {
		quick.runs[i] = uint8(i) // as an earlier text may have left them
	}
	got, want := quick.skim(data, start), object(data, start, 1, &slow)
	mayBeDeep := bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxSkimDepth
	if got == Invalid && (want < 0 || mayBeDeep) {
		return
	}
	if got != want || !slices.Equal(quick.Members, slow.Members) {
		t.Fatalf("%q: skim ends at %d with %v, want %d with %v", data, got, quick.Members, want, slow.Members)
	}
}

// Each token falls on each place of a window's end, after a string of each length.
func TestSkimAcrossWindows(t *testing.T) {
	const rest = `","k\n":[1.5,"商品",{"":true}],"e":"a\"b", "f" : false}`
	for length := range 2*window + 10 {
		data := []byte(`{"a":"` + strings.Repeat("x", length) + rest)
		agree(t, data)
		agree(t, data[:len(data)-length%len(rest)])
	}
}

func FuzzValid(f *testing.F) {
	for _, s := range samples {
		f.Add([]byte(s))
	}
	f.Fuzz(agree)
}

func TestDamagedSamples(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, s := range samples {
		for i := range len(s) {
			agree(t, []byte(s[:i]))
			for c := range 256 {
				data := []byte(s)
				data[i] = byte(c)
				agree(t, data)
				data[random.IntN(len(s))] = s[random.IntN(len(s))]
				agree(t, data)
			}
		}
	}
}

func TestNesting(t *testing.T) {
	for _, pair := range [][2]string{{"[", "]"}, {`{"a":`, "}"}} {
		for depth := maxSkimDepth - 2; depth <= maxSkimDepth+2; depth++ {
			nested := `{"a":` + strings.Repeat(pair[0], depth) + "1" + strings.Repeat(pair[1], depth)
			agree(t, []byte(nested+"}"))
			agree(t, []byte(nested+"]"))
		}
		for depth, want := range map[int]error{MaxDepth: nil, MaxDepth + 1: ErrTooDeep, 1 << 20: ErrTooDeep} {
			if err := new(Outline).Read([]byte(strings.Repeat(pair[0], depth) + "1" + strings.Repeat(pair[1], depth))); !errors.Is(err, want) {
				t.Errorf("%d of %s: got %v, want %v", depth, pair[0], err, want)
			}
		}
	}
}
