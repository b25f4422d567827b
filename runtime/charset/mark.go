package charset

import "bytes"

// Marked returns the charset that a byte order mark at the top of a stream names,
// and the length of the mark. With no mark it returns UTF-8 and 0. Pass the first
// MaxCharLen bytes, or all of a shorter stream.
func Marked(head []byte) (c Charset, size int) {
	switch {
	case bytes.HasPrefix(head, []byte("\xef\xbb\xbf")):
		return UTF8(), 3
	case bytes.HasPrefix(head, []byte("\xff\xfe\x00\x00")):
		c, size = UTF32LE(), 4
	case bytes.HasPrefix(head, []byte("\x00\x00\xfe\xff")):
		c, size = UTF32BE(), 4
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		c, size = UTF16LE(), 2
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		c, size = UTF16BE(), 2
	}
	c.readsBOM = false // Any later mark is text.
	return c, size
}
