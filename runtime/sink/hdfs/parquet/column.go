package parquet

import (
	"cmp"

	"github.com/flumec/flumec/runtime/datetime"
	"github.com/flumec/flumec/runtime/interceptor/jsonextractor"
)

// kind is a column's type. Spools store these numbers.
type kind byte

const (
	stringKind kind = iota + 1
	binaryKind
	intKind
	longKind
	doubleKind
	booleanKind
	timestampKind
	mapKind
)

var kinds = map[string]kind{
	"string": stringKind, "binary": binaryKind, "int": intKind, "long": longKind,
	"double": doubleKind, "boolean": booleanKind, "timestamp": timestampKind,
}

// origin is the part of an event that a column is taken from.
type origin int

const (
	fromHeader origin = iota
	fromTime          // the timestamp header, or else the clock
	fromAllHeaders
	fromBody
	fromJSON
)

// field is all that a file knows of a column.
type field struct {
	name string
	kind kind
}

// column is a Column with its defaults settled.
type column struct {
	field
	origin origin
	header string
	path   []step

	// These read a time.
	shift   int // the power of ten from its unit to microseconds
	pattern datetime.Parser
}

var shifts = map[string]int{"seconds": 6, "milliseconds": 3, "microseconds": 0, "nanoseconds": -3}

func newColumn(settings Column) column {
	c := column{
		field:   field{name: settings.Name, kind: stringKind},
		header:  cmp.Or(settings.Header, settings.Name),
		shift:   shifts[cmp.Or(settings.Unit, "milliseconds")],
		pattern: settings.Pattern,
	}
	if c.name == "timestamp" {
		c.kind = timestampKind
	}
	switch {
	case settings.Path != "":
		keys, err := jsonextractor.ParsePath(settings.Path)
		if err != nil {
			panic("parquet: the path of " + c.name + " " + err.Error())
		}
		c.origin = fromJSON
		c.path = stepsOf(keys)
	case settings.Header != "":
		c.origin = fromHeader
	case c.name == "headers":
		c.origin = fromAllHeaders
		c.kind = mapKind
		return c
	case c.name == "body":
		c.origin = fromBody
		c.kind = binaryKind // Any bytes fit that.
	case c.name == "timestamp" && (settings.Type == "" || settings.Type == "timestamp"):
		c.origin = fromTime
	}
	if settings.Type != "" {
		c.kind = kinds[settings.Type]
	}
	return c
}
