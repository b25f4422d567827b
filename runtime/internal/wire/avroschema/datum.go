package avroschema

import "encoding/binary"

// maxDepth is how deeply the values of a datum may be nested.
const maxDepth = 1000

// Cut returns the datum at the start of p, and what follows it. It fails if p
// does not begin with a datum of this schema.
func (s *Schema) Cut(p []byte) (datum, rest []byte, ok bool) {
	if rest, ok = s.root.skip(p, 0); !ok {
		return nil, nil, false
	}
	n := len(p) - len(rest)
	return p[:n:n], rest, true
}

func (n *node) skip(p []byte, depth int) (rest []byte, ok bool) {
	switch {
	case depth > maxDepth:
		return nil, false
	case n.kind == fixed:
		return drop(p, n.size)
	case n.kind == record:
		for _, field := range n.parts {
			if p, ok = field.skip(p, depth+1); !ok {
				return nil, false
			}
		}
		return p, true
	case n.kind == array || n.kind == mapping:
		return n.skipBlocks(p, depth)
	}
	value, p, ok := long(p)
	switch {
	case !ok || n.kind == varint:
		return p, ok
	case n.kind == sized:
		return drop(p, value)
	case n.kind == enum:
		return p, 0 <= value && value < n.size
	case value < 0 || value >= int64(len(n.parts)):
		return nil, false
	}
	return n.parts[value].skip(p, depth+1)
}

// skipBlocks skips an array or a map. A negative count is followed by a size in bytes.
func (n *node) skipBlocks(p []byte, depth int) (rest []byte, ok bool) {
	key, item := primitives["null"], n.parts[0]
	if n.kind == mapping {
		key = primitives["string"]
	}
	for {
		var count int64
		if count, p, ok = long(p); count < 0 {
			count = -count
			_, p, ok = long(p)
		}
		if !ok || count <= 0 {
			return p, ok && count == 0
		}
		for ; count > 0 && (!key.empty() || !item.empty()); count-- {
			if p, ok = key.skip(p, depth); ok {
				p, ok = item.skip(p, depth+1)
			}
			if !ok {
				return nil, false
			}
		}
	}
}

func long(p []byte) (value int64, rest []byte, ok bool) {
	value, n := binary.Varint(p)
	return value, p[max(n, 0):], n > 0
}

func drop(p []byte, n int64) ([]byte, bool) {
	if n < 0 || n > int64(len(p)) {
		return nil, false
	}
	return p[n:], true
}
