package check

import (
	"path"
	"regexp"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/stock"
	"github.com/flumec/flumec/runtime/source/sql/jdbc"
)

var (
	jdbcStart    = regexp.MustCompile(`^(?i)jdbc:\w+:`)
	jdbcPassword = regexp.MustCompile(`(?i)[?&;]\s*password=[^$&;]|:thin:[^/@]+/[^$@]`)
)

func (c *checker) sql() {
	statusFiles := map[string]*plan.Component{}
	for _, source := range stock.All[stock.SQLSource](c.agent) {
		c.jdbcURL(source)
		query, table, name := source.Query, source.Table, source.StatusName
		switch text, known := plan.As[plan.String](query); {
		case !query.Given && !table.Given:
			c.log.Errorf(source.Span, "%s has nothing to read", source).Fix("set %s or %s", table.Key, query.Key)
		case known && !strings.Contains(string(text), "$@$"):
			c.log.Warnf(diag.RepeatedRows, query.Span, "%s has no $@$, so every poll sends the same rows again", query.Name).
				Fix("add a condition such as WHERE id > $@$")
		}
		for _, unused := range []*plan.Setting{table, source.Columns} {
			if query.Given && unused.Given {
				c.log.Warnf(diag.NoEffect, unused.Span, "%s is not used, because %s is set too", unused.Name, query.Name).Fix("remove it")
			}
		}
		file := path.Join(source.StatusDir.Text.String(), name.Text.String())
		if other := statusFiles[file]; other != nil && name.Given {
			c.log.Errorf(name.Span, "%s and %s have the same status file, and would overwrite each other's index", other, source).Fix("give each its own")
		}
		statusFiles[file] = source.Component
	}
}

func (c *checker) jdbcURL(source stock.SQLSource) {
	s := source.URL
	if s.Value == nil {
		return
	}
	if jdbcPassword.MatchString(s.Text.String()) {
		c.log.Warnf(diag.LiteralSecret, s.Span, "%s holds a password, which will be in the binary", s.Name).
			Fix("take it out, and set %s to ${env:NAME}", source.Password.Name)
	}
	if !jdbcStart.MatchString(s.Text.String()) {
		c.log.Errorf(s.Span, "%s must begin with jdbc: and the kind of database, since that chooses the driver to link", s.Name).
			Fix("as in jdbc:mysql://db/shop or jdbc:postgresql://${env:DB_HOST}/shop")
		return
	}
	if s.Text.IsLate() || source.Driver.Value == nil {
		return
	}
	u, err := jdbc.Parse(s.Text.String())
	if err != nil {
		c.log.Errorf(s.Span, "%s %v", s.Name, err)
		return
	}
	if len(u.Unused) > 0 {
		c.log.Warnf(diag.UnsupportedKey, s.Span, "these parameters of the URL have no effect: %s", strings.Join(u.Unused, ", ")).
			Fix("remove them, unless Flume is to read the status file again")
	}
	if user := source.User; u.User == "" && !user.Given {
		c.log.Errorf(source.Span, "%s has no user", source).Fix("set %s", user.Key)
	}
}
