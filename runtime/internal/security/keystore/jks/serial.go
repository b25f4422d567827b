package jks

// JCEKS keeps a secret key as a serialized Java object inside another. This
// file reads the part of that format which they use, and builds nothing that
// the stream names.

const (
	streamHeader = 0xaced0005
	firstHandle  = 0x7e0000
	maxDepth     = 16

	tagNull      = 0x70
	tagReference = 0x71
	tagClass     = 0x72
	tagObject    = 0x73
	tagString    = 0x74
	tagArray     = 0x75
	tagEnd       = 0x78
	tagEnum      = 0x7e
)

// object is the fields of a Java object that are strings or byte arrays.
type object map[string][]byte

// value is any item of a stream.
type value struct {
	bytes  []byte   // of a string or array
	object object   // of an object
	fields []string // of a class, with those that it inherits first
}

type stream struct {
	*reader
	handles []*value
}

func readObject(r *reader) object {
	if r.uint32() != streamHeader {
		r.bad = true
	}
	return (&stream{reader: r}).value(0).object
}

func (s *stream) value(depth int) *value {
	v := &value{}
	s.bad = s.bad || depth > maxDepth
	switch s.number(1) {
	case tagNull:
	case tagReference:
		if i := s.uint32() - firstHandle; i < uint32(len(s.handles)) {
			return s.handles[i]
		}
		s.bad = true
	case tagString:
		s.handles = append(s.handles, v)
		v.bytes = s.take(s.number(2))
	case tagArray:
		s.value(depth + 1)
		s.handles = append(s.handles, v)
		v.bytes = s.take(s.uint32())
	case tagEnum:
		s.value(depth + 1)
		s.handles = append(s.handles, v)
		s.value(depth + 1)
	case tagClass:
		s.handles = append(s.handles, v)
		v.fields = s.class(depth)
	case tagObject:
		class := s.value(depth + 1)
		s.handles = append(s.handles, v)
		v.object = object{}
		for i := 0; i < len(class.fields) && !s.bad; i++ {
			v.object[class.fields[i]] = s.value(depth + 1).bytes
		}
	default:
		s.bad = true
	}
	return v
}

// class reads the description of a class whose fields are all objects.
func (s *stream) class(depth int) []string {
	s.text()  // its name
	s.take(9) // its version and flags
	var own []string
	for n := s.number(2); n > 0 && !s.bad; n-- {
		if code := s.number(1); code != 'L' && code != '[' {
			s.bad = true
		}
		own = append(own, s.text())
		s.value(depth + 1) // the field's type
	}
	if s.number(1) != tagEnd {
		s.bad = true
	}
	inherited := s.value(depth + 1).fields
	return append(inherited[:len(inherited):len(inherited)], own...)
}
