// Package jsonscan checks and takes apart JSON text in place, without allocating.
//
// The grammar is that of RFC 8259. As in encoding/json, a string may hold bytes
// that are not UTF-8.
package jsonscan

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/flumec/flumec/runtime/internal/scan"
)

// MaxDepth is how deep arrays and objects may nest.
const MaxDepth = 1000

// The reasons why text is refused.
var (
	ErrSyntax  = errors.New("the body is not valid JSON")
	ErrTooDeep = errors.New("the body's JSON is nested more than 1000 deep")
)

// What a function that returns an offset returns in place of one.
const (
	Invalid = -1
	TooDeep = -2
)

// Outline is a checked text, and where the members of its outermost object are.
type Outline struct {
	Members []Member // none if the value is no object

	data []byte
	runs [window]uint8 // for skim: how many plain bytes start at each place of a window
}

// Member gives the offsets of a key, with its quotes, and of its value.
type Member struct{ KeyStart, KeyEnd, Start, End int }

// minSkimmed is the length from which skim is the quicker way.
const minSkimmed = 3 * scan.MinRunsText

// Read checks that data is one value, which a byte order mark may precede.
func (o *Outline) Read(data []byte) error {
	o.data, o.Members = data, o.Members[:0]
	i := Start(data)
	if At(data, i) != '{' {
		return Finish(data, Value(data, i, 0))
	}
	if scan.Vector && len(data) >= minSkimmed {
		end := o.skim(data, i)
		if end != Invalid {
			return Finish(data, end)
		}
		o.Members = o.Members[:0]
	}
	return Finish(data, object(data, i, 1, o))
}

// Of reports whether the last Read was of these very bytes.
func (o *Outline) Of(data []byte) bool {
	return len(data) > 0 && len(data) == len(o.data) && &data[0] == &o.data[0]
}

// Start returns the offset of the first value.
func Start(data []byte) int {
	if len(data) >= 3 && string(data[:3]) == "\ufeff" {
		return Space(data, 3)
	}
	return Space(data, 0)
}

// Finish checks that end is an offset, and that only white space follows it.
func Finish(data []byte, end int) error {
	switch {
	case end == TooDeep:
		return ErrTooDeep
	case end < 0 || Space(data, end) != len(data):
		return ErrSyntax
	}
	return nil
}

// Space returns the offset after the white space at i.
func Space(data []byte, i int) int {
	for uint(i) < uint(len(data)) && data[i] <= ' ' && (1<<' '|1<<'\t'|1<<'\n'|1<<'\r')>>data[i]&uint64(1) != 0 {
		i++
	}
	return i
}

// At returns the byte at i, or 0 if there is none.
func At(data []byte, i int) byte {
	if uint(i) < uint(len(data)) {
		return data[i]
	}
	return 0
}

// Value checks the value that starts at i, inside depth arrays and objects, and returns its end.
func Value(data []byte, i, depth int) int {
	switch At(data, i) {
	case '"':
		return String(data, i)
	case '{':
		return object(data, i, depth+1, nil)
	case '[':
		return array(data, i, depth+1)
	case 't':
		return word(data, i, "true")
	case 'f':
		return word(data, i, "false")
	case 'n':
		return word(data, i, "null")
	}
	return number(data, i)
}

// object notes the members in o, unless that is nil.
func object(data []byte, i, depth int, o *Outline) int {
	if depth > MaxDepth {
		return TooDeep
	}
	if i = Space(data, i+1); At(data, i) == '}' {
		return i + 1
	}
	// Plain strings and whole numbers are most of any text, and take no call.
	for At(data, i) == '"' {
		keyStart := i
		i = plain(data, i+1)
		keyEnd := i + 1
		if i+2 <= len(data) && string(data[i:i+2]) == `":` {
			i++
		} else if keyEnd = restOfString(data, i); At(data, Space(data, keyEnd)) == ':' {
			i = Space(data, keyEnd)
		} else {
			break
		}
		start := Space(data, i+1)
		switch c := At(data, start); {
		case c == '"':
			if i = plain(data, start+1); At(data, i) == '"' {
				i++
			} else {
				i = restOfString(data, i)
			}
		case c-'1' < 9:
			if i = digits(data, start); At(data, i) == '.' || At(data, i)|0x20 == 'e' {
				i = number(data, start)
			}
		default:
			if i = Value(data, start, depth); i < 0 {
				return i
			}
		}
		if o != nil {
			o.Members = append(o.Members, Member{keyStart, keyEnd, start, i})
		}
		if At(data, i) != ',' {
			if i = Space(data, i); At(data, i) == '}' {
				return i + 1
			} else if At(data, i) != ',' {
				break
			}
		}
		i = Space(data, i+1)
	}
	return Invalid
}

func array(data []byte, i, depth int) int {
	if depth > MaxDepth {
		return TooDeep
	}
	if i = Space(data, i+1); At(data, i) == ']' {
		return i + 1
	}
	for {
		if i = Value(data, i, depth); i < 0 {
			return i
		}
		if i = Space(data, i); At(data, i) == ']' {
			return i + 1
		} else if At(data, i) != ',' {
			return Invalid
		}
		i = Space(data, i+1)
	}
}

// String checks the string whose opening quote is at i, and returns its end.
func String(data []byte, i int) int { return restOfString(data, i+1) }

// Each byte of a word at 1, and at 0x80.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// plain passes text up to a quote, a backslash or a control character. It may stop
// sooner within the last seven bytes.
func plain(data []byte, i int) int {
	for ; i+8 <= len(data); i += 8 {
		// Flipping bit 1 makes the quote 0x20 and leaves control characters below
		// it, so one subtraction finds both. The lowest byte flagged is exact.
		w := binary.LittleEndian.Uint64(data[i : i+8])
		if found := ((w ^ 2*ones - 0x21*ones) | (w ^ '\\'*ones - ones)) &^ w & highs; found != 0 {
			return i + bits.TrailingZeros64(found)>>3
		}
	}
	return i
}

// plainBytes are those that stand for themselves in a string.
var plainBytes = scan.NewSet(func(b byte) bool { return b >= ' ' && b != '"' && b != '\\' })

// restOfString checks a string from i, which is in no escape, and returns its end.
func restOfString(data []byte, i int) int {
	for {
		switch c := At(data, i); {
		case c == '"':
			return i + 1
		case plainBytes.Has(c):
			// Keys, and the text between escapes, are often too short to repay a kernel.
			i = plain(data[:min(i+16, len(data))], i)
			if plainBytes.Has(At(data, i)) {
				i = scan.Span(data, i, &plainBytes)
			}
		case c != '\\':
			return Invalid
		case unescaped[At(data, i+1)] != 0:
			i += 2
		case Unit(data, i) >= 0:
			i += 6
		default:
			return Invalid
		}
	}
}

func word(data []byte, i int, want string) int {
	if end := i + len(want); end <= len(data) && string(data[i:end]) == want {
		return end
	}
	return Invalid
}

func number(data []byte, i int) int {
	if At(data, i) == '-' {
		i++
	}
	if At(data, i) == '0' {
		i++
	} else {
		i = digits(data, i)
	}
	if At(data, i) == '.' {
		i = digits(data, i+1)
	}
	if At(data, i)|0x20 == 'e' {
		if i++; At(data, i) == '+' || At(data, i) == '-' {
			i++
		}
		i = digits(data, i)
	}
	return i
}

// digits reads one or more.
func digits(data []byte, start int) int {
	i := start
	for uint(i) < uint(len(data)) && data[i]-'0' <= 9 {
		i++
	}
	if i == start {
		return Invalid
	}
	return i
}

// moreDigits passes the digits at i, if there are any.
func moreDigits(data []byte, i int) int {
	for uint(i) < uint(len(data)) && data[i]-'0' <= 9 {
		i++
	}
	return i
}
