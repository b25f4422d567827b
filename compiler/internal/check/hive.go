package check

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/stock"
	"github.com/flumec/flumec/runtime/sink/hive/address"
	"github.com/flumec/flumec/runtime/sink/hive/delimited/delimiter"
)

var hiveName = regexp.MustCompile(`^[\w/]+$`)

// hive checks the metastore, the names and the serializer of each such sink.
func (c *checker) hive() {
	for _, sink := range stock.All[stock.HiveSink](c.agent) {
		urls, _ := plan.As[plan.List](sink.Metastores)
		for _, url := range urls {
			if _, err := address.Parse(url); err != nil {
				c.log.Errorf(sink.Metastores.Span, "%v", err)
			}
		}
		for _, s := range []*plan.Setting{sink.Database, sink.Table} {
			if name, ok := plan.As[plan.String](s); ok && !hiveName.MatchString(string(name)) {
				c.log.Errorf(s.Span, "Hive allows no name such as %q", name).Fix("write one name, in letters, digits and _; it takes no escapes")
			}
		}
		if s := sink.Partition; s.Given && (strings.Contains(pattern(s), ", ") || strings.Contains(pattern(s), " ,")) {
			c.log.Warnf(diag.BadValue, s.Span, "a space beside a comma is part of a partition's value, as in Flume").Fix("remove it, unless the table's readers expect it")
		}
		c.timeZone(sink.TimeZone)
		c.rounding(sink.RoundUnit, sink.RoundValue)
		if serializer, ok := stock.As[stock.HiveDelimitedSerializer](sink.Serializer.Nested()); ok {
			c.hiveDelimiters(serializer)
		}
	}
}

func (c *checker) hiveDelimiters(serializer stock.HiveDelimitedSerializer) {
	between, separator := serializer.Delimiter, serializer.SerdeSeparator
	if text, ok := plan.As[plan.String](between); ok {
		if _, err := delimiter.Parse(string(text)); err != nil {
			c.log.Errorf(between.Span, "%v", err).Fix(`put \\ before each character that stands for itself, as in "\\|\\|"`)
		}
	}
	if text, ok := plan.As[plan.String](separator); ok && separator.Given && utf8.RuneCountInString(delimiter.Unquote(string(text), "'")) != 1 {
		c.log.Errorf(separator.Span, "%s must be one character, bare or in single quotes", separator.Name)
	}
}
