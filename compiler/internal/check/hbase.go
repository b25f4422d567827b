package check

import (
	"regexp"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/stock"
	"github.com/flumec/flumec/runtime/sink/hbase/quorum"
)

var hbaseTable = regexp.MustCompile(`^([\pL\pN_]+:)?[\pL\pN_][\pL\pN_.-]*$`)

// hbase checks the table, the quorum and the serializer of each such sink.
func (c *checker) hbase() {
	for _, sink := range stock.All[stock.HBaseSink](c.agent) {
		if table, ok := plan.As[plan.String](sink.Table); ok && !hbaseTable.MatchString(string(table)) {
			c.log.Errorf(sink.Table.Span, "HBase allows no table called %q", table).
				Fix("write name or namespace:name, in letters, digits and _.-; it takes no escapes")
		}
		entries, _ := plan.As[plan.List](sink.Quorum)
		for _, entry := range entries {
			if _, err := quorum.Address(entry, "2181"); err != nil {
				c.log.Errorf(sink.Quorum.Span, "%v", err)
			}
		}
		serializer := sink.Serializer.Nested()
		if simple, ok := stock.As[stock.HBaseSimpleSerializer](serializer); ok && simple.Suffix.Value == plan.String("timestamp") {
			c.log.Warnf(diag.StandIn, simple.Suffix.Span,
				"these row keys get a unique ending, since Flume's overwrite the other events of their millisecond").
				Fix("make sure that what reads the table expects keys such as default1700000000000-K3XQ7ZB2MA-0")
		}
		if regex, ok := stock.As[stock.HBaseRegexSerializer](serializer); ok {
			c.hbaseColumns(regex)
		}
	}
}

func (c *checker) hbaseColumns(serializer stock.HBaseRegexSerializer) {
	names, key := serializer.Columns, serializer.RowKeyIndex
	text, known := plan.As[plan.String](names)
	if !known {
		return
	}
	columns := strings.Split(strings.TrimRight(string(text), ","), ",")
	if pattern, ok := plan.As[plan.Regex](serializer.Regex); ok && pattern.Groups() != len(columns) {
		c.log.Errorf(names.Span, "the pattern has %d groups and %s%s has %d, so no event would be stored",
			pattern.Groups(), names.Name, isDefault(names), len(columns)).Fix("name one column for each group")
	}
	if strings.Contains(string(text), ", ") || strings.Contains(string(text), " ,") {
		c.log.Warnf(diag.BadValue, names.Span, "a space beside a comma is part of a column's name, as in Flume").Fix("remove it, unless the table's readers expect it")
	}
	if index, ok := plan.As[plan.Int](key); ok && index >= 0 && (int(index) >= len(columns) || !strings.EqualFold(columns[index], "ROW_KEY")) {
		c.log.Errorf(key.Span, "column %d of %s, counting from 0, must be called ROW_KEY", index, names.Name)
	}
}
