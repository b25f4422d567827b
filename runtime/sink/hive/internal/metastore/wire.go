package metastore

import (
	"encoding/binary"

	"github.com/flumec/flumec/runtime/internal/wire/thrift"
)

// fields is a struct in Thrift's binary protocol, without its end.
type fields []byte

func (f fields) tag(id byte, t thrift.Type) fields { return append(f, byte(t), 0, id) }

func (f fields) size(n int) fields { return binary.BigEndian.AppendUint32(f, uint32(n)) }

func (f fields) sized(s string) fields { return append(f.size(len(s)), s...) }

func (f fields) list(id byte, of thrift.Type, n int) fields {
	return append(f.tag(id, thrift.List), byte(of)).size(n)
}

func (f fields) end() fields { return append(f, byte(thrift.Stop)) }

func (f fields) yes(id byte) fields { return append(f.tag(id, thrift.Bool), 1) }

func (f fields) i32(id byte, n int) fields { return f.tag(id, thrift.I32).size(n) }

func (f fields) i64(id byte, n int64) fields {
	return binary.BigEndian.AppendUint64(f.tag(id, thrift.I64), uint64(n))
}

func (f fields) text(id byte, s string) fields { return f.tag(id, thrift.String).sized(s) }

func (f fields) texts(id byte, items []string) fields {
	f = f.list(id, thrift.String, len(items))
	for _, s := range items {
		f = f.sized(s)
	}
	return f
}

// request returns the arguments of a method that takes one struct.
func request(f fields) fields {
	return append(fields{}.tag(thrift.FirstArgumentField, thrift.Struct), f...).end()
}

// record is a struct that was read. A field that it lacks reads as zero.
type record map[int16]value

// value is a field or an item, of whichever type.
type value struct {
	number int64
	text   string
	record record
	items  []value // for a map, keys and values in turn
}

const maxDepth = 16

// itemType reads the byte that gives the type of a container's items.
func itemType(r *thrift.Reader) thrift.Type {
	if r.Err != nil {
		return thrift.Stop
	}
	p, err := r.More(1)
	if err != nil {
		r.Fail(err)
		return thrift.Stop
	}
	return thrift.Type(p[0])
}

// readValue needs a reader that gets all its bytes from More.
func readValue(r *thrift.Reader, t thrift.Type, depth int) (v value) {
	switch {
	case depth > maxDepth:
		r.Fail(thrift.ErrMalformed)
	case t == thrift.I32 || t == thrift.I64:
		v.number = r.Int(t)
	case t == thrift.String:
		v.text = string(r.Bytes())
	case t == thrift.Struct:
		v.record = record{}
		for f := (thrift.Field{}); r.Next(&f); {
			v.record[f.ID] = readValue(r, f.Type, depth+1)
		}
	case t == thrift.List:
		for item, n := itemType(r), r.Int(thrift.I32); n > 0 && r.Err == nil; n-- {
			v.items = append(v.items, readValue(r, item, depth+1))
		}
	case t == thrift.Map:
		for key, item, n := itemType(r), itemType(r), r.Int(thrift.I32); n > 0 && r.Err == nil; n-- {
			v.items = append(v.items, readValue(r, key, depth+1), readValue(r, item, depth+1))
		}
	default:
		r.Skip(t)
	}
	return v
}

func (v value) first() value {
	if len(v.items) == 0 {
		return value{}
	}
	return v.items[0]
}
