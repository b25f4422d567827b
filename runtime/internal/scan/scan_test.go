package scan

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// allBut returns the set of every byte but c.
func allBut(c byte) *Set {
	set := NewSet(func(b byte) bool { return b != c })
	return &set
}

// compare runs every kernel and its twin on s, from i. They seek c, or the end of a run of set.
func compare(t *testing.T, s []byte, i int, c byte, set *Set) {
	check := func(kernel string, got, want int) {
		if got != want {
			t.Fatalf("%s from %d for %q in %q at %p = %d, want %d", kernel, i, c, s, s, got, want)
		}
	}
	check("Span", Span(s, i, set), spanPortable(s, i, set))
	check("To", To(s, i, c), toPortable(s, i, c))
	check("Last", Last(s, i, c), lastPortable(s, i, c))
	// The first two texts have c at one end. The pair of the last is nearly everywhere.
	one := string([]byte{c})
	for _, text := range []string{one, "xxxx" + one, one + strings.Repeat("x", 36), "xxxxxxxxx" + one + "x"} {
		last := len(text) - 1
		check("Index of "+text, Index(s, i, text, 0, last), indexPortable(s, i, text, 0, last))
	}

	var got, want [maxFeeds]uint16
	piece := s[:min(len(s), stretch)]
	count, scanned := lineFeeds(&got, piece)
	wantCount, wantScanned := lineFeedsPortable(&want, piece)
	check("lineFeeds' count", count, wantCount)
	check("lineFeeds' progress", scanned, wantScanned)
	for n := range count {
		check("lineFeeds", int(got[n]), int(want[n]))
	}
	compareUTF8(t, s)
	if len(s) >= MinRunsText {
		compareRuns(t, s, set)
	}
}

func compareRuns(t *testing.T, s []byte, set *Set) {
	const untouched, exact = 0xAA, 200
	padded := bytes.Repeat([]byte{untouched}, 1+len(s)+1)
	got, want := padded[1:1+len(s)], make([]uint8, len(s))
	Runs(got, s, set)
	runsPortable(want, s, set)
	for i := range s {
		if got[i] > want[i] || got[i] < min(want[i], exact) {
			t.Fatalf("Runs at %d in %q = %d, want %d", i, s, got[i], want[i])
		}
	}
	if padded[0] != untouched || padded[len(padded)-1] != untouched {
		t.Fatalf("Runs wrote outside the %d lengths", len(s))
	}
}

// compareEachPlace puts one line feed in each place of s in turn, and then none.
func compareEachPlace(t *testing.T, s []byte, step int) {
	set := allBut('\n')
	copy(s, strings.Repeat("x", len(s)))
	for place := len(s) - 1; place >= 0; place -= step {
		s[place] = '\n'
		for _, from := range []int{0, place, place + 1} {
			compare(t, s, from, '\n', set)
		}
		s[place] = 'x'
	}
	for _, from := range []int{-1, 0, len(s) / 2, len(s), len(s) + 1} {
		compare(t, s, from, '\n', set)
	}
}

func TestEachLengthAndAlignment(t *testing.T) {
	// What surrounds the text is what the kernels seek, and then what they pass.
	for _, around := range []string{"\n", "x"} {
		for alignment := range 32 {
			for length := range 140 {
				buffer := bytes.Repeat([]byte(around), 256)
				step := 29
				if alignment == 0 {
					step = 1
				}
				compareEachPlace(t, buffer[32+alignment:][:length:length], step)
			}
		}
	}
}

// longLengths lie around those at which kernels change to wider rounds, and fill such rounds to each degree.
func longLengths() (lengths []int) {
	for length := 140; length < 840; length += 3 {
		lengths = append(lengths, length)
	}
	return lengths
}

func TestLongTexts(t *testing.T) {
	for _, around := range []string{"\n", "x"} {
		for n, length := range longLengths() {
			buffer := bytes.Repeat([]byte(around), 1024)
			compareEachPlace(t, buffer[32+n%31:][:length:length], 47)
		}
	}
}

func TestEachByteValue(t *testing.T) {
	all := make([]byte, 256)
	for b := range all {
		all[b] = byte(b)
	}
	for _, c := range all {
		only := NewSet(func(b byte) bool { return b == c })
		compare(t, all, 0, c, allBut(c))
		compare(t, all, int(c), c, &only)
	}
}

// randomText has runs of a few letters and line feeds, from very short to very long.
func randomText(random *rand.Rand, scale int) (s []byte) {
	const letters = "\nab\xe4"
	for range random.IntN(scale) {
		letter := letters[random.IntN(len(letters))]
		s = append(s, bytes.Repeat([]byte{letter}, 1+random.IntN(1<<random.IntN(10)))...)
	}
	return s
}

// withAndWithoutVectors also tests the kernels' way to their twins.
func withAndWithoutVectors(t *testing.T, test func(t *testing.T)) {
	found := Vector
	defer func() { Vector = found }()
	for _, Vector = range slices.Compact([]bool{found, false}) {
		t.Run(fmt.Sprint("vector=", Vector), test)
	}
}

// compareWithLibrary checks the results themselves, which compare takes from the twins.
func compareWithLibrary(t *testing.T, s []byte, i int, text string, a, b int) {
	check := func(name string, got, offset, otherwise int) {
		want := i + offset
		if offset < 0 {
			want = otherwise
		}
		if got != want {
			t.Fatalf("%s from %d for %q in %q = %d, want %d", name, i, text, s, got, want)
		}
	}
	c := text[0]
	check("Index", Index(s, i, text, a, b), bytes.Index(s[i:], []byte(text)), -1)
	check("To", To(s, i, c), bytes.IndexByte(s[i:], c), len(s))
	check("Span", Span(s, i, allBut(c)), bytes.IndexByte(s[i:], c), len(s))
	check("Last", Last(s, i, c), bytes.LastIndexByte(s[i:], c), -1)
}

// checkLineFeeds reads s by lines, but in steps of at most limit, and passes skip more bytes after each.
func checkLineFeeds(t *testing.T, feeds *LineFeeds, s []byte, limit, skip int) {
	feeds.Reset(s)
	for rest := s; ; {
		got, want := feeds.Index(rest), bytes.IndexByte(rest, '\n')
		if got != want || feeds.Index(rest) != want {
			t.Fatalf("Index = %d, want %d, with %d bytes left of %q", got, want, len(rest), s)
		}
		if len(rest) == 0 {
			return
		}
		step := limit
		if want >= 0 {
			step = min(want+1, limit)
		}
		rest = rest[min(step+skip, len(rest)):]
	}
}

// checkAhead reads s by lines, and takes at most limit of those that are ahead at a time.
func checkAhead(t *testing.T, s []byte, limit int) {
	var feeds LineFeeds
	feeds.Reset(s)
	for at := 0; ; {
		base, offsets := feeds.Ahead(s[at:])
		if len(offsets) == 0 {
			if bytes.IndexByte(s[at:], '\n') >= 0 {
				t.Fatalf("Ahead finds nothing after %d in %q", at, s)
			}
			return
		}
		for _, offset := range offsets[:min(limit, len(offsets))] {
			want := at + bytes.IndexByte(s[at:], '\n')
			if got := base + int(offset); got != want {
				t.Fatalf("Ahead gives %d, want %d, in %q", got, want, s)
			}
			at = want + 1
		}
	}
}

func TestRandomTexts(t *testing.T) {
	withAndWithoutVectors(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		for range 1000 {
			s := append(randomText(random, 20), 'b')
			from, start := random.IntN(len(s)), random.IntN(len(s))
			text := string(s[start:min(len(s), start+1+random.IntN(50))])
			compare(t, s, from, text[0], allBut(text[0]))
			compareWithLibrary(t, s, from, text, random.IntN(len(text)), random.IntN(len(text)))
		}
	})
}

func TestLineFeeds(t *testing.T) {
	withAndWithoutVectors(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(3, 4))
		var feeds LineFeeds
		for range 30 {
			longLines := strings.Repeat(strings.Repeat("x", random.IntN(3*stretch))+"\n", random.IntN(3))
			s := slices.Concat(randomText(random, 500), []byte(longLines), randomText(random, 500))
			checkLineFeeds(t, &feeds, s, len(s), 0)
			checkLineFeeds(t, &feeds, s, 1+random.IntN(2000), 0)
			checkLineFeeds(t, &feeds, s, len(s), random.IntN(2*stretch))
			checkAhead(t, s, 1+random.IntN(2*maxFeeds))

			// What is left of one text must not show in the next.
			feeds.Reset(s)
			feeds.Index(s)
			checkLineFeeds(t, &feeds, randomText(random, 4), len(s), 0)
		}
	})
}

func FuzzKernels(f *testing.F) {
	f.Add([]byte(strings.Repeat("GET /商品 HTTP/1.1\n", 20)), "HTTP", uint16(3), uint8(0), uint8(3))
	f.Fuzz(func(t *testing.T, s []byte, text string, from uint16, a, b uint8) {
		if text == "" {
			return
		}
		i := int(from) % (len(s) + 1)
		set := NewSet(func(c byte) bool { return strings.IndexByte(text, c) < 0 })
		compare(t, s, i, text[0], &set)
		compareWithLibrary(t, s, i, text, int(a)%len(text), int(b)%len(text))
		checkLineFeeds(t, new(LineFeeds), s, 1+int(from), int(a))
		checkAhead(t, s, 1+int(b))
	})
}
