// Package schema is Hive's types and values: how they are written as text, and
// which bucket a row belongs in.
package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Kind is a type without its parameters, numbered as in ORC.
type Kind uint8

// The kinds.
const (
	Boolean Kind = iota
	TinyInt
	SmallInt
	Int
	BigInt
	Float
	Double
	String
	Binary
	Timestamp
	Array
	Map
	Struct
	_ // a union
	Decimal
	Date
	Varchar
	Char
)

var kindNames = []string{
	"boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "string", "binary", "timestamp",
	"array", "map", "struct", "", "decimal", "date", "varchar", "char",
}

func (k Kind) String() string { return kindNames[k] }

// IsInteger reports whether k is one of the four sizes of whole number.
func (k Kind) IsInteger() bool { return k >= TinyInt && k <= BigInt }

// IsNested reports whether values of this kind hold others.
func (k Kind) IsNested() bool { return k == Array || k == Map || k == Struct }

const maxPrecision = 38

// Type is the type of a column, or of a part of one.
type Type struct {
	Kind Kind
	// Name is that of the column or the struct's field, in lower case.
	Name string
	// Size is the precision of a Decimal, or the most characters of a Varchar or Char.
	Size, Scale int
	// Parts are an Array's element, a Map's key and value, or a Struct's fields.
	Parts []Type
}

// Field returns the position of a struct's field, or -1. Case does not matter.
func (t *Type) Field(name string) int {
	name = strings.ToLower(name)
	return slices.IndexFunc(t.Parts, func(part Type) bool { return part.Name == name })
}

// Column returns the type that the metastore describes with text.
func Column(name, text string) (Type, error) {
	p := typeParser{rest: strings.ToLower(text)}
	t := p.parse()
	if t.Name = strings.ToLower(name); p.failed || p.rest != "" {
		return t, fmt.Errorf("column %s has the type %s, which this sink cannot write", name, text)
	}
	return t, nil
}

type typeParser struct {
	rest   string
	failed bool
}

// word reads up to the next punctuation.
func (p *typeParser) word() string {
	end := strings.IndexAny(p.rest+",", "<>(),:")
	word := strings.TrimSpace(p.rest[:end])
	p.rest = p.rest[end:]
	return word
}

func (p *typeParser) accept(mark string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), mark)
	return found
}

func (p *typeParser) require(ok bool) { p.failed = p.failed || !ok }

func (p *typeParser) number() int {
	n, err := strconv.Atoi(p.word())
	p.require(err == nil && n >= 0)
	return n
}

func (p *typeParser) parse() (t Type) {
	name := p.word()
	kind := slices.Index(kindNames, name)
	if p.require(name != "" && kind >= 0); p.failed {
		return t
	}
	switch t.Kind = Kind(kind); t.Kind {
	case Decimal:
		if t.Size = 10; p.accept("(") {
			if t.Size = p.number(); p.accept(",") {
				t.Scale = p.number()
			}
			p.require(p.accept(")") && t.Scale <= t.Size && t.Size <= maxPrecision)
		}
	case Varchar, Char:
		p.require(p.accept("("))
		t.Size = p.number()
		p.require(p.accept(")"))
	case Array, Map, Struct:
		p.require(p.accept("<"))
		for more := true; more && !p.failed; more = p.accept(",") {
			var field string
			if t.Kind == Struct {
				field = p.word()
				p.require(p.accept(":"))
			}
			part := p.parse()
			part.Name = field
			t.Parts = append(t.Parts, part)
		}
		n := len(t.Parts)
		p.require(p.accept(">") && (t.Kind == Struct || t.Kind == Array && n == 1 || t.Kind == Map && n == 2 && !t.Parts[0].Kind.IsNested()))
	}
	return t
}
