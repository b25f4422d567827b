package sql

import (
	"fmt"
	"strings"
	"testing"
)

type plainSQL struct{ Driver }

func (plainSQL) Parameter(n int) string { return fmt.Sprint("$", n) }
func (plainSQL) Page(offset, limit int64, _ bool) string {
	return fmt.Sprintf("LIMIT %d OFFSET %d", limit, offset)
}

func TestStatements(t *testing.T) {
	for _, c := range []struct {
		config      Config
		index, want string
	}{
		{Config{Table: "t", Columns: "*"}, "7", "SELECT * FROM t|LIMIT 5 OFFSET 7 []"},
		{Config{Table: "t", Columns: "*"}, "7 x", "not a whole number"},
		{Config{Table: "t", Columns: "*", IndexColumn: "id"}, "7", "SELECT * FROM t WHERE id > 7|ORDER BY id|LIMIT 5 OFFSET 0 []"},
		{Config{Query: "select * from t where t.`id`>$@$;"}, "-7", "select * from t where t.`id`> -7|ORDER BY t.`id`|LIMIT 5 OFFSET 0 []"},
		{Config{Query: "select f(a) from t where f(a) > $@$ -- order by $@$"}, "7", "select f(a) from t where f(a) > 7 -- order by $@$|ORDER BY 1|LIMIT 5 OFFSET 0 []"},
		{Config{Query: "select * from (select * from t order by a limit 1) x where id > $@$"}, "7", "id > 7|ORDER BY id|LIMIT 5"},
		{Config{Query: "select * from t where id > $@$ and a = ' limit 1' order by id"}, "7", "order by id|LIMIT 5"},
		{Config{Query: "select * from t limit $@$, 9"}, "7", "select * from t limit 7, 9 []"},
		{Config{Query: "select * from t where id >= $@$"}, "7", "id >= 7|LIMIT 5"},
		{Config{Query: "select * from t where id > $@$", CountRows: true}, "7", "id > 7|LIMIT 5"},
		{Config{Query: "call rows($@$)"}, "7", "call rows(7) []"},
		{Config{Query: "select * from t where at > f('$@$', 'Y')"}, "2024-01-02 03:04:05.0", "at > f('2024-01-02 03:04:05.0', 'Y')|ORDER BY at|"},
		{Config{Query: "select * from t where at > $@$"}, "2024-01-02", "at > '2024-01-02'|"},
		{Config{Query: "select * from t where a > '$@$' or b > $@$"}, "x' or 1", "a > $1 or b > $2|ORDER BY a|LIMIT 5 OFFSET 0 [x' or 1 x' or 1]"},
		{Config{Query: "select * from t where a > '$@$%'"}, "x'", "part of a longer string"},
	} {
		c.config.Driver = plainSQL{}
		q, err := newQuery(&c.config)
		if err != nil {
			t.Fatal(err)
		}
		text, args, err := q.statement(bound{index: c.index}, 5)
		if got := fmt.Sprint(strings.ReplaceAll(text, "\n", "|"), " ", args, " ", err); !strings.Contains(got, c.want) {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestRowsThatDifferAtEveryPollAreNotRepeatedForEver(t *testing.T) {
	s := &Source{query: &query{}, place: place{index: "t", inclusive: true, rows: []uint64{1}, ties: 1}}
	repeats := 0
	for poll := range 3 * maxRewrites {
		text := fmt.Appendf(nil, "%03dt", poll)
		s.page = page{text: text, rows: []row{{0, 3, 4}}, exact: true, timed: true}
		w := s.newWalk(false)
		s.place = w.place
		if len(w.fresh) > 0 {
			repeats++
			s.reach(w.advance(len(w.fresh)), 1)
		}
	}
	if repeats != maxRewrites {
		t.Errorf("the row was repeated %d times", repeats)
	}
}

func TestBounds(t *testing.T) {
	for _, c := range []struct {
		query string
		from  bound
		want  string
	}{
		{"select * from t where a > $@$ and b > 1", bound{"7", true, other}, "a >= 7 and b > 1|"},
		{"select * from t where t.a>'$@$' or b > $@$ union select * from u where u.A > $@$", bound{"7", true, other}, "t.a>='7' or b > 7 union select * from u where u.A >= 7|"},
		{"select * from t where $@$ < a", bound{"7", true, other}, "7 <= a|"},
		{"select * from t where a >= $@$", bound{"7", true, other}, "a >= 7|"},
		{"select * from t where a > $@$", bound{"12e45", true, characters}, "a >= $1|ORDER BY a|LIMIT 5 OFFSET 0 [12e45]"},
		{"select * from t where a > '$@$'", bound{"0110", false, blob}, "a > $1|ORDER BY a|LIMIT 5 OFFSET 0 [[1 16]]"},
	} {
		q, err := newQuery(&Config{Driver: plainSQL{}, Query: c.query, IndexColumn: "a"})
		if err != nil {
			t.Fatal(err)
		}
		text, args, err := q.statement(c.from, 5)
		if got := fmt.Sprint(strings.ReplaceAll(text, "\n", "|"), " ", args, " ", err); !strings.Contains(got, c.want) {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}
