package check

import (
	"strings"

	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/stock"
	"github.com/flumec/flumec/runtime/interceptor/jsonextractor"
)

func (c *checker) parquet() {
	for _, sink := range stock.All[stock.HDFSSink](c.agent) {
		fileType, _ := plan.As[*plan.Component](sink.FileType)
		format, isParquet := stock.As[stock.ParquetFileType](fileType)
		if !isParquet {
			continue
		}
		earlier := map[string]plan.String{}
		for _, column := range format.Columns.Items {
			name, _ := plan.As[plan.String](column.Name)
			// Most readers ignore the case of a column's name.
			folded := strings.ToLower(string(name))
			if other, taken := earlier[folded]; taken {
				c.log.Errorf(format.Columns.Span, "%s has both %q and %q, which readers take for one column", format.Columns.Name, other, name)
			}
			earlier[folded] = name
			c.parquetSource(column)
			c.parquetType(string(name), column)
		}
	}
}

func (c *checker) parquetSource(column stock.ParquetFileTypeColumn) {
	if column.Header.Given && column.Path.Given {
		c.log.Errorf(column.Header.Span, "a column has either a header or a path").Note(column.Path.Span, "the path is here")
	}
	path, known := plan.As[plan.String](column.Path)
	if !known || !column.Path.Given {
		return
	}
	if _, err := jsonextractor.ParsePath(string(path)); err != nil {
		c.log.Errorf(column.Path.Span, "the path in %s %v", column.Path.Name, err)
	}
}

func (c *checker) parquetType(name string, column stock.ParquetFileTypeColumn) {
	if name == "headers" && !column.Header.Given && !column.Path.Given && column.Type.Given {
		c.log.Errorf(column.Type.Span, "the column headers is a map of all headers, and takes no type").
			Fix("remove %s, or give the column a header or a path", column.Type.Name)
	}
	if column.Unit.Given && column.Pattern.Given {
		c.log.Errorf(column.Unit.Span, "a time has either a unit or a pattern").Note(column.Pattern.Span, "the pattern is here")
	}
	kind, _ := plan.As[plan.String](column.Type)
	isTime := kind == "timestamp" || !column.Type.Given && name == "timestamp"
	for _, s := range []*plan.Setting{column.Unit, column.Pattern} {
		if s.Given && !isTime {
			c.log.Errorf(s.Span, "%s is for a time, and the column %s is not one", s.Name, name).Fix("set its type to timestamp")
		}
	}
}
