package sql

import (
	"cmp"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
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
	// volatile is set if a row's cells differ from one poll to the next, as NOW() does.
	volatile bool
	// comparisons are the places in text where a "=" makes it take the index itself too.
	comparisons []int
}

// bound is where a statement begins.
type bound struct {
	index     string
	inclusive bool // Rows with the index itself are wanted too.
	kind      kind // of the index's column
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
	// As in: $@$ < t.id.
	comparesReversed = regexp.MustCompile(`\$@\$'?\s*<()[^=>]`)
	fromWord         = regexp.MustCompile(`(?i)\bfrom\b`)
	changes          = regexp.MustCompile(`(?i)\b(now|rand|random|newid|uuid|gen_random_uuid|sys_guid|get(utc)?date|sys(utc)?datetime|cur(date|time)|age|row_number|(utc|clock|statement)_timestamp)\s*\(|\bunix_timestamp\s*\(\s*\)|\b(current_(date|time|timestamp)|localtime(stamp)?|sysdate|systimestamp|rownum)\b`)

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
	q.comparisons = comparisons(q.text)
	q.volatile = changes.MatchString(selectList(q.code))
	if q.offset && q.closed {
		return nil, errors.New("table limits its own rows, so the source cannot page through it: use custom.query")
	}
	return q, nil
}

// bareName returns a column's name without its table and its quotes.
func bareName(column string) string {
	return strings.Trim(column[strings.LastIndexByte(column, '.')+1:], "\"`[]")
}

// comparisons returns the ends of the operators that compare the index with a column,
// in order. Only the first such column counts, as often as it comes.
func comparisons(text string) (ends []int) {
	var column string
	for _, m := range compares.FindAllStringSubmatchIndex(text, -1) {
		name := bareName(text[m[2]:m[3]])
		column = cmp.Or(column, name)
		if strings.EqualFold(name, column) {
			ends = append(ends, m[3]+strings.IndexByte(text[m[3]:], '>')+1)
		}
	}
	if len(ends) > 0 {
		return ends
	}
	for _, m := range comparesReversed.FindAllStringSubmatchIndex(text, -1) {
		ends = append(ends, m[2])
	}
	return ends
}

// selectList returns the code up to its first FROM.
func selectList(code string) string {
	if at := fromWord.FindStringIndex(code); at != nil {
		return code[:at[0]]
	}
	return code
}

// inclusive returns the query with >= in place of >.
func (q *query) inclusive() *query {
	wider := *q
	for _, at := range slices.Backward(q.comparisons) {
		wider.text = wider.text[:at] + "=" + wider.text[at:]
		wider.code = wider.code[:at] + "=" + wider.code[at:]
	}
	return &wider
}

// moves reports whether the index changes what the query returns.
func (q *query) moves() bool { return q.offset || strings.Contains(q.text, marker) }

// indexColumn returns which of a result's columns is the index, or -1 if it counts rows.
func (q *query) indexColumn(columns []string) (int, error) {
	if q.column == "" || q.column == "1" {
		return len(q.column) - 1, nil
	}
	name := bareName(q.column)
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

// statement returns the query for at most limit rows from a bound, or for all if limit is 0.
func (q *query) statement(from bound, limit int64) (text string, args []any, err error) {
	if from.inclusive {
		q = q.inclusive()
	}
	text, args, err = q.fill(from)
	if err != nil || q.closed {
		return text, args, err
	}
	// Each clause has a new line, since the query may end in a comment.
	if q.column != "" && !q.ordered {
		text += "\nORDER BY " + q.column
	}
	var offset int64
	if q.offset {
		offset, err = count(from.index)
	}
	if limit > 0 || offset > 0 {
		text += "\n" + q.driver.Page(offset, cmp.Or(limit, math.MaxInt64-offset), q.ordered || q.column != "")
	}
	return text, args, err
}

// fill puts the index in place of each marker. The index may come from a row, so
// only a number or a time is written out. Other text is a parameter, and so is any
// value of a column of text or bytes, which as a number would compare otherwise.
func (q *query) fill(from bound) (text string, args []any, err error) {
	index := from.index
	isNumber := number.MatchString(index)
	plain := isNumber || timestamp.MatchString(index)
	done := 0
	for {
		at := strings.Index(q.text[done:], marker)
		if at < 0 {
			return text + q.text[done:], args, nil
		}
		start, end, value := done+at, done+at+len(marker), index
		quoted := strings.Count(q.code[:start], "'")%2 == 1
		inLongerString := quoted && (q.code[start-1] != '\'' || !strings.HasPrefix(q.code[end:], "'"))
		switch {
		case !quoted && q.code[start] == ' ':
			value = marker // in a comment
		case inLongerString && plain:
		case inLongerString:
			return "", nil, errors.New("the index is neither a number nor a time, so $@$ cannot be part of a longer string")
		case !plain || from.kind == blob || from.kind == characters && !quoted:
			if quoted {
				start, end = start-1, end+1
			}
			args = append(args, from.parameter())
			value = q.driver.Parameter(len(args))
		case quoted:
		case isNumber && index[0] == '-':
			value = " " + index // After a minus it would start a comment.
		case isNumber:
		default:
			value = "'" + index + "'"
		}
		text, done = text+q.text[done:start]+value, end
	}
}

// parameter returns the index as its column has it.
func (b bound) parameter() driver.Value {
	if b.kind != blob {
		return b.index
	}
	// Cells are hexadecimal. The default of start.from is not, and gives no bytes.
	raw, _ := hex.DecodeString(b.index)
	return append([]byte{}, raw...)
}
