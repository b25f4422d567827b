// Package charset converts between UTF-8 and the character sets that a
// configuration can name, with Java's results.
//
// The Unicode encodings, ISO-8859-1 and US-ASCII are here and need only the
// standard library. The others are in sub-packages, so that an agent links only
// the tables that it uses.
package charset

import (
	"fmt"
	"unicode/utf8"
)

// Charset is a character encoding. The zero value is UTF-8. A Charset is
// immutable and safe for concurrent use.
type Charset struct {
	name  string
	codec Codec // nil for UTF-8

	// newline is LF in an encoding with code units wider than a byte, and is
	// empty in those that extend ASCII.
	newline string
	// readsBOM is set if a leading byte order mark is not part of the text.
	readsBOM bool
	// swapped is the other byte order, if a byte order mark may choose it.
	swapped *Charset
	// writesBOM is set if encoded text begins with a byte order mark.
	writesBOM bool
}

// Codec converts single characters. The sub-packages implement it.
type Codec interface {
	// DecodeRune returns the first character of src, which is not empty, and its
	// length. The character may be Malformed, with the number of bytes to skip,
	// or Incomplete, with the length of src.
	DecodeRune(src []byte) (r rune, size int)
	// AppendRune appends the encoding of r, or of '?' if r has none.
	AppendRune(dst []byte, r rune) []byte
}

// What a Codec returns in place of a character.
const (
	Malformed  rune = -1 // The bytes mean nothing in this encoding.
	Incomplete rune = -2 // The input ends within a character.
)

// New returns a charset that extends ASCII: at the start of a character, a byte
// below 0x80 stands for itself, and LF is never part of a longer character.
func New(name string, codec Codec) Charset {
	return Charset{name: name, codec: codec}
}

// Name returns Java's canonical name for c.
func (c Charset) Name() string {
	if c.IsUTF8() {
		return "UTF-8"
	}
	return c.name
}

// String returns the name.
func (c Charset) String() string { return c.Name() }

// IsUTF8 reports whether c is UTF-8, so that valid text needs no conversion.
func (c Charset) IsUTF8() bool { return c.codec == nil }

// Policy says what becomes of bytes that do not decode.
type Policy uint8

// The policies, as in Java's CodingErrorAction.
const (
	Fail    Policy = iota // Stop with a *DecodeError.
	Replace               // Put U+FFFD for each malformed sequence.
	Ignore                // Leave the bytes out.
)

// DecodeError reports bytes that are not valid in a charset.
type DecodeError struct {
	Charset string
	Offset  int // of the first bad byte, from the start of the piece
}

func (e *DecodeError) Error() string {
	return fmt.Sprintf("invalid %s at byte %d", e.Charset, e.Offset)
}

// AppendDecode appends the UTF-8 form of src, a complete piece of text. It can
// fail only under Fail, and then returns what came before the bad bytes too.
// Decode the pieces of a stream with the charset that ForStream returns.
func (c Charset) AppendDecode(dst, src []byte, policy Policy) ([]byte, error) {
	if c.IsUTF8() && utf8.Valid(src) {
		return append(dst, src...), nil
	}
	c, i := c.ForStream(src)
	codec, extendsASCII := c.runeCodec(), c.newline == ""
	for i < len(src) {
		if extendsASCII && src[i] < utf8.RuneSelf {
			n := asciiPrefix(src[i:])
			dst = append(dst, src[i:i+n]...)
			i += n
			continue
		}
		r, size := codec.DecodeRune(src[i:])
		switch {
		case r >= 0:
			dst = utf8.AppendRune(dst, r)
		case policy == Replace:
			dst = utf8.AppendRune(dst, utf8.RuneError)
		case policy == Fail:
			return dst, &DecodeError{Charset: c.Name(), Offset: i}
		}
		i += size
	}
	return dst, nil
}

// AppendEncode appends the UTF-8 text src in this charset, with '?' for each
// character that the charset lacks. If c is UTF-8, src is copied unexamined.
func (c Charset) AppendEncode(dst, src []byte) []byte {
	if c.IsUTF8() {
		return append(dst, src...)
	}
	if c.writesBOM && len(src) > 0 {
		dst = c.codec.AppendRune(dst, byteOrderMark)
	}
	for len(src) > 0 {
		if c.newline == "" && src[0] < utf8.RuneSelf {
			n := asciiPrefix(src)
			dst, src = append(dst, src[:n]...), src[n:]
			continue
		}
		r, size := utf8Codec{}.DecodeRune(src)
		if r < 0 {
			r = utf8.RuneError
		}
		dst, src = c.codec.AppendRune(dst, r), src[size:]
	}
	return dst
}

func (c Charset) runeCodec() Codec {
	if c.IsUTF8() {
		return utf8Codec{}
	}
	return c.codec
}

func asciiPrefix(b []byte) int {
	for i, c := range b {
		if c >= utf8.RuneSelf {
			return i
		}
	}
	return len(b)
}
