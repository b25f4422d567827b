package protobuf

import "iter"

// Decode hands the fields of m to read, and returns what that makes of them. If m, or
// a part of it that read has looked at, is damaged, it returns a zero T and ErrDamaged.
// So read should only gather values, and leave it to the caller to act on them.
func Decode[T any](m Message, read func(Fields) T) (T, error) {
	var damaged bool
	result := read(newFields(m, &damaged))
	if damaged {
		var zero T
		return zero, ErrDamaged
	}
	return result, nil
}

// Fields is a message that Decode is reading. A field that it lacks reads as zero.
type Fields struct {
	encoded Message
	damaged *bool // shared by all that one Decode reads
}

// noField is a number that no field has.
const noField = 0

// newFields walks the whole of m, or damage after the wanted fields would go unseen.
func newFields(m Message, damaged *bool) Fields {
	f := Fields{encoded: m, damaged: damaged}
	s := Scan(m)
	s.seek(noField)
	f.noteDamage(&s)
	return f
}

func (f Fields) noteDamage(s *Scanner) {
	if s.damaged {
		*f.damaged = true
	}
}

// seek moves to the next field that has this number, and reports whether there is one.
func (s *Scanner) seek(field Field) bool {
	for s.Next() {
		if s.field == field {
			return true
		}
	}
	return false
}

// Encoded returns the message as it came, to be passed on.
func (f Fields) Encoded() Message { return f.encoded }

// Has reports whether a field is there.
func (f Fields) Has(field Field) bool {
	s := Scan(f.encoded)
	return s.seek(field)
}

// Uint returns an unsigned number, or an enum.
func (f Fields) Uint(field Field) uint64 {
	s := Scan(f.encoded)
	if !s.seek(field) {
		return 0
	}
	defer f.noteDamage(&s)
	return s.Uint()
}

// Bool returns a bool.
func (f Fields) Bool(field Field) bool { return f.Uint(field) != 0 }

// Signed returns an sint32 or an sint64.
func (f Fields) Signed(field Field) int64 {
	s := Scan(f.encoded)
	if !s.seek(field) {
		return 0
	}
	defer f.noteDamage(&s)
	return s.Signed()
}

// Fixed returns an sfixed32 or an sfixed64.
func (f Fields) Fixed(field Field) int64 {
	s := Scan(f.encoded)
	if !s.seek(field) {
		return 0
	}
	defer f.noteDamage(&s)
	return s.Fixed()
}

// Bytes returns bytes, which are not a copy.
func (f Fields) Bytes(field Field) []byte {
	s := Scan(f.encoded)
	if !s.seek(field) {
		return nil
	}
	defer f.noteDamage(&s)
	return s.Bytes()
}

// Text returns a string.
func (f Fields) Text(field Field) string { return string(f.Bytes(field)) }

// Message returns a nested message.
func (f Fields) Message(field Field) Fields { return newFields(f.Bytes(field), f.damaged) }

// Messages yields each message of a repeated field.
func (f Fields) Messages(field Field) iter.Seq[Fields] {
	return func(yield func(Fields) bool) {
		s := Scan(f.encoded)
		defer f.noteDamage(&s)
		for s.seek(field) {
			if !yield(newFields(s.Bytes(), f.damaged)) {
				return
			}
		}
	}
}

// Uints returns each number of a repeated field that is not packed.
func (f Fields) Uints(field Field) (all []uint64) {
	s := Scan(f.encoded)
	for s.seek(field) {
		all = append(all, s.Uint())
	}
	f.noteDamage(&s)
	return all
}

// Texts returns each string of a repeated field.
func (f Fields) Texts(field Field) (all []string) {
	s := Scan(f.encoded)
	for s.seek(field) {
		all = append(all, string(s.Bytes()))
	}
	f.noteDamage(&s)
	return all
}
