package regex

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// starts returns the position of each character of s, and len(s).
func starts(s []byte) []int {
	at := []int{0}
	for i := 0; i < len(s); {
		i = Next(s, i)
		at = append(at, i)
	}
	return at
}

func TestMalformedBytesAreGroupedAsInJava(t *testing.T) {
	for text, want := range map[string][]int{
		"aé中😀":             {0, 1, 3, 6, 10},
		"\xe4\xb8a":        {0, 2, 3},
		"\xf0\x9f\x98":     {0, 3},
		"\xed\xa0\x80":     {0, 3},
		"\xe0\x80\x80":     {0, 1, 2, 3},
		"\xf4\x90\xc0\x80": {0, 1, 2, 3, 4},
		"中\x80":            {0, 3, 4},
	} {
		if got := starts([]byte(text)); !slices.Equal(got, want) {
			t.Errorf("%q: characters start at %v, want %v", text, got, want)
		}
	}
}

// TestScans compares each fast scan with a walk over decoded characters.
func TestScans(t *testing.T) {
	pieces := []string{"a", "b", "ab", "!", " ", "\x01", "\n", "\r", "\u0085", "\u2028", "\u2029", "…", "©", "中", "😀", "\xe2\x80", "\xc2", "\x85", "\xff"}
	classes := [][]rune{
		{'a', 'b'},
		{0, 9, 11, 12, 14, 0x84, 0x86, 0x2027, 0x202A, utf8.MaxRune},
		{0, 8, 14, 31, '!', utf8.MaxRune},
		{'a', 'a', 0xA9, 0xA9, 0x100, 0x101, 0x2026, 0x2028, 0x4E00, 0x9FFF, 0x1F600, 0x1F600},
	}
	var made []Class
	for _, ends := range classes {
		made = append(made, NewClass(ends...))
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		var s []byte
		for range random.IntN(6) {
			s = append(s, strings.Repeat(pieces[random.IntN(len(pieces))], 1+random.IntN(1<<random.IntN(10)))...)
		}
		at := starts(s)
		k := random.IntN(len(at))
		i := at[k]
		check := func(name string, got, want int) {
			if got != want {
				t.Fatalf("%s from %d in %q = %d, want %d", name, i, s, got, want)
			}
		}
		if k > 0 {
			check("Prev", Prev(s, i), at[k-1])
		}
		var ends []int
		for n, class := range classes {
			members := 0
			for ; k+members < len(at)-1; members++ {
				r, _ := Decode(s, at[k+members])
				if place, found := slices.BinarySearch(class, r); !found && place%2 == 0 {
					break
				}
			}
			ends = append(ends, at[k+members])
			check("Skip", made[n].Skip(s, i), ends[n])
			check("SkipUpTo", made[n].SkipUpTo(s, i, 3), at[k+min(members, 3)])
			check("Take", made[n].Take(s, i, members), ends[n])
			check("Take too many", made[n].Take(s, i, members+1), -1)
		}
		check("SkipBytes", made[0].SkipBytes(s, i), ends[0])
		check("SkipLine", SkipLine(s, i), ends[1])
		check("SkipMany", made[2].SkipMany(s, i), ends[2])

		shift := func(n int) int {
			if n < 0 {
				return n
			}
			return i + n
		}
		text := pieces[random.IntN(4)] + pieces[random.IntN(len(pieces))]
		check("Index "+text, Index(s, i, text, random.IntN(len(text)), random.IntN(len(text))), shift(bytes.Index(s[i:], []byte(text))))
		check("IndexByte", IndexByte(s, i, text[1]), shift(bytes.IndexByte(s[i:], text[1])))
		check("LastByte", LastByte(s, i, len(s), text[1]), shift(bytes.LastIndexByte(s[i:], text[1])))
	}
}

// commas matches each run of commas, even an empty one if it is loose.
type commas struct{ loose bool }

func (c commas) Search(s []byte, from int) ([]int, error) {
	if bytes.HasPrefix(s[from:], []byte("!")) {
		return nil, ErrTooComplex
	}
	if !c.loose {
		if from = SkipTo(s, from, ','); from == len(s) {
			return nil, nil
		}
	}
	return []int{from, len(s) - len(bytes.TrimLeft(s[from:], ",")), -1, -1}, nil
}

func TestReplaceAllAndSplit(t *testing.T) {
	for _, tc := range []struct {
		re           commas
		in, replaced string
		pieces       []string
	}{
		{commas{}, "", "", []string{""}},
		{commas{}, "a\xff", "", []string{"a\xff"}},
		{commas{}, ",\xff,,b,", "-,\xff-,,b-,", []string{"", "\xff", "b"}},
		{commas{}, ",", "-,", nil},
		{commas{true}, "é,😀", "-é-,-😀-", []string{"é", "", "😀"}},
		{commas{}, "a,!", "", nil},
	} {
		fails := strings.Contains(tc.in, "!")
		out, matched, err := ReplaceAll([]byte("kept"), tc.re, []byte(tc.in), Replacement{{Text: "-"}, {Group: 1}, {Group: 0}})
		if string(out) != "kept"+tc.replaced || matched != (tc.replaced != "") || (err != nil) != fails {
			t.Errorf("ReplaceAll(%q) = %q, %t, %v", tc.in, out, matched, err)
		}
		pieces, err := Split(tc.re, []byte(tc.in))
		if !slices.EqualFunc(pieces, tc.pieces, func(b []byte, s string) bool { return string(b) == s }) || (err != nil) != fails {
			t.Errorf("Split(%q) = %q, %v", tc.in, pieces, err)
		}
	}
}
