package sql

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

const marker = "$@$"

// query is a configured query, and how its index moves.
type query struct {
	driver Driver
	text   string
	code   string // text with its comments and the insides of its strings blanked

	// column is the index column as the query spells it, or "1" for the first.
	// It is empty if the index counts rows.
	column  string
	offset  bool // The index is a number of rows to skip.
	ordered bool // It has an ORDER BY.
	closed  bool // It limits its own rows, or for another reason no clause can follow it.
}

var (
	notCode  = regexp.MustCompile(`(?s)'[^']*'|--[^\n]*|/\*.*?\*/`)
	names    = regexp.MustCompile("\"[^\"]*\"|`[^`]*`|\\[[^]]*]")
	brackets = regexp.MustCompile(`\([^()]*\)`)
	selects  = regexp.MustCompile(`(?i)^[\s(]*(select|with)\b`)
	orders   = regexp.MustCompile(`(?i)\border\s+by\b`)
	closes   = regexp.MustCompile(`(?i)\s(limit\s+[\d$a]|offset\s+[\d$]|fetch\s+(first|next)\b|top[\s(]+[\d$]|rownum\s*<|for\s+(update|share|xml|json)\b|lock\s+in\b)`)
	// As in: t.id > $@$, or ts > to_date('$@$', 'YYYY'), or f(ts) > $@$.
	compares = regexp.MustCompile("((?:[\\pL\\d_.]|\"[^\"]*\"|`[^`]*`|\\[[^]]*])+|\\))\\s*>\\s*(?:\\w*\\s*\\(\\s*|\\w+\\s+)*'?\\$@\\$")

	number    = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][-+]?\d+)?$`)
	timestamp = regexp.MustCompile(`^\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?([-+]\d\d:\d\d)?)?$`)
)

func blank(text string) string { return strings.Repeat(" ", len(text)) }

func newQuery(c *Config) (*query, error) {
	q := &query{driver: c.Driver, text: strings.TrimRight(c.Query, "; \t\r\n"), column: c.IndexColumn}
	switch {
	case c.Query != "":
	case c.Table == "":
		return nil, errors.New("set table or custom.query")
	case c.IndexColumn != "":
		q.text = fmt.Sprintf("SELECT %s FROM %s WHERE %s > %s", c.Columns, c.Table, c.IndexColumn, marker)
	default:
		q.text, q.offset = "SELECT "+c.Columns+" FROM "+c.Table, true
	}
	q.code = notCode.ReplaceAllStringFunc(q.text, func(s string) string {
		if s[0] == '\'' {
			return "'" + blank(s[2:]) + "'"
		}
		return blank(s)
	})
	outer := names.ReplaceAllStringFunc(q.code, blank)
	for brackets.MatchString(outer) {
		outer = brackets.ReplaceAllString(outer, " 0 ")
	}
	q.ordered, q.closed = orders.MatchString(outer), closes.MatchString(outer) || !selects.MatchString(q.code)

	switch m := compares.FindStringSubmatch(q.text); {
	case c.CountRows || !strings.Contains(q.text, marker):
		q.column = ""
	case q.column != "" || m == nil:
	case m[1] == ")":
		q.column = "1"
	default:
		q.column = m[1]
	}
	if q.offset && q.closed {
		return nil, errors.New("table limits its own rows, so the source cannot page through it: use custom.query")
	}
	return q, nil
}

// moves reports whether the index changes what the query returns.
func (q *query) moves() bool { return q.offset || strings.Contains(q.text, marker) }

// place returns which of a result's columns is the index, or -1 if it counts rows.
func (q *query) place(columns []string) (int, error) {
	if q.column == "" || q.column == "1" {
		return len(q.column) - 1, nil
	}
	name := strings.Trim(q.column[strings.LastIndexByte(q.column, '.')+1:], "\"`[]")
	found := -1
	for i, column := range columns {
		if strings.EqualFold(column, name) {
			if found >= 0 {
				return 0, fmt.Errorf("the result has two columns called %s: select the index under a name of its own, and give that as incremental.column.name", name)
			}
			found = i
		}
	}
	if found < 0 {
		return 0, fmt.Errorf("the index is the column %s, which the result lacks: select it, or set incremental.column.name, or set index.counts.rows = true", name)
	}
	return found, nil
}

// count reads an index that counts rows.
func count(index string) (int64, error) {
	n, err := strconv.ParseInt(index, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("the index counts rows, and %.40q is not a whole number: check start.from and the status file", index)
	}
	return n, nil
}

// statement returns the query for at most limit rows after an index, or for all if limit is 0.
func (q *query) statement(index string, limit int64) (text string, args []any, err error) {
	if text, args, err = q.fill(index); err != nil || q.closed {
		return text, args, err
	}
	// Each clause has a new line, since the query may end in a comment.
	if q.column != "" && !q.ordered {
		text += "\nORDER BY " + q.column
	}
	var offset int64
	if q.offset {
		offset, err = count(index)
	}
	if limit > 0 || offset > 0 {
		text += "\n" + q.driver.Page(offset, cmp.Or(limit, math.MaxInt64-offset), q.ordered || q.column != "")
	}
	return text, args, err
}

// fill puts the index in place of each marker. The index may come from a row, so
// only a number or a time is written out. Other text is a parameter.
func (q *query) fill(index string) (text string, args []any, err error) {
	isNumber, done := number.MatchString(index), 0
	for {
		at := strings.Index(q.text[done:], marker)
		if at < 0 {
			return text + q.text[done:], args, nil
		}
		start, end, value := done+at, done+at+len(marker), index
		quoted := strings.Count(q.code[:start], "'")%2 == 1
		switch plain := isNumber || timestamp.MatchString(index); {
		case !quoted && q.code[start] == ' ':
			value = marker // in a comment
		case quoted && plain:
		case isNumber && index[0] == '-':
			value = " " + index // After a minus it would start a comment.
		case isNumber:
		case plain:
			value = "'" + index + "'"
		case quoted && (q.code[start-1] != '\'' || !strings.HasPrefix(q.code[end:], "'")):
			return "", nil, errors.New("the index is neither a number nor a time, so $@$ cannot be part of a longer string")
		default:
			if quoted {
				start, end = start-1, end+1
			}
			args = append(args, index)
			value = q.driver.Parameter(len(args))
		}
		text, done = text+q.text[done:start]+value, end
	}
}
