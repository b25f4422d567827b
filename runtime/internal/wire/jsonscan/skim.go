package jsonscan

import "github.com/flumec/flumec/runtime/internal/scan"

// window is how many bytes have their runs measured at once. More would be wasted
// on a text that is mostly one long string.
const window = 512

// maxSkimDepth is how deep skim follows arrays and objects: it has a bit for each.
const maxSkimDepth = 64

// skim is the quick way to do Read's work on the object at i. It returns the end
// of the object, or Invalid if it cannot vouch for it. Read then takes the slow
// way, which alone decides what is wrong.
//
// One vector pass measures the plain text that follows each byte, so a string
// without escapes costs one addition. The rest is a state machine with a label for
// each state, since calls were most of the remaining cost.
func (o *Outline) skim(data []byte, i int) int {
	var (
		depth  = 0
		arrays uint64 // a bit for each open container, innermost lowest, set for an array
		base   = o.measure(data, i)
		member *Member // of the outermost object, whose value is being read
	)

openObject:
	depth++
	arrays <<= 1
	i++
	if depth > maxSkimDepth {
		return Invalid
	}
	if At(data, i) != '"' {
		i = Space(data, i)
		if At(data, i) == '}' {
			goto closeContainer
		}
	}

key:
	if At(data, i) != '"' {
		i = Space(data, i)
		if At(data, i) != '"' {
			return Invalid
		}
	}
	if depth == 1 {
		o.Members = append(o.Members, Member{KeyStart: i})
		member = &o.Members[len(o.Members)-1]
	}
	i++
	if uint(i-base) >= window {
		base = o.measure(data, i)
	}
	i += int(o.runs[uint(i-base)%window])
	if At(data, i) == '"' {
		i++
	} else {
		i = restOfString(data, i)
	}
	if depth == 1 {
		member.KeyEnd = i
	}
	if At(data, i) != ':' {
		i = Space(data, i)
		if At(data, i) != ':' {
			return Invalid
		}
	}
	i++

value:
	if depth == 1 {
		member.Start = i
	}
	switch c := At(data, i); {
	case c == '"':
		i++
		if uint(i-base) >= window {
			base = o.measure(data, i)
		}
		i += int(o.runs[uint(i-base)%window])
		if At(data, i) == '"' {
			i++
		} else {
			i = restOfString(data, i)
		}
	case c-'1' < 9:
		start := i
		i = moreDigits(data, i+1)
		if At(data, i) == '.' || At(data, i)|0x20 == 'e' {
			i = number(data, start)
		}
	case c == '{':
		goto openObject
	case c == ' ', c == '\n', c == '\t', c == '\r':
		i++
		goto value
	case c == '[':
		depth++
		arrays = arrays<<1 | 1
		if depth > maxSkimDepth {
			return Invalid
		}
		i = Space(data, i+1)
		if At(data, i) == ']' {
			goto closeContainer
		}
		goto value
	case c == 't':
		i = word(data, i, "true")
	case c == 'f':
		i = word(data, i, "false")
	default:
		i = Value(data, i, depth)
	}

	// After a value that is not valid, i is negative, and At finds nothing there.
afterValue:
	if depth == 1 {
		member.End = i
	}
	if At(data, i) != ',' {
		closer := '}' - byte(arrays&1)*('}'-']')
		if At(data, i) == closer {
			goto closeContainer
		}
		i = Space(data, i)
		if At(data, i) == closer {
			goto closeContainer
		}
		if At(data, i) != ',' {
			return Invalid
		}
	}
	i++
	if arrays&1 == 0 {
		goto key
	}
	goto value

closeContainer:
	depth--
	arrays >>= 1
	i++
	if depth > 0 {
		goto afterValue
	}
	return i
}

// measure fills o.runs for a window that holds i, and returns where that starts.
// What o.runs has for places past the end of data is stale, but can only lead further past it.
func (o *Outline) measure(data []byte, i int) (base int) {
	base = min(i, len(data)-scan.MinRunsText)
	scan.Runs(o.runs[:], data[base:min(base+window, len(data))], &plainBytes)
	return base
}
