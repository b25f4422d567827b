package schema

import (
	"fmt"
	"testing"
)

func TestColumn(t *testing.T) {
	got, err := Column("C", "map<string,struct<A:decimal(6,2),b:array<char(3)>>>")
	if want := "{map c 0 0 [{string  0 0 []} {struct  0 0 [{decimal a 6 2 []} {array b 0 0 [{char  3 0 []}]}]}]}"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v", got, err)
	}
	for _, text := range []string{"", "uniontype<int>", "timestamp with local time zone", "array<int", "map<int>", "decimal(39,0)", "varchar", "int>"} {
		if _, err := Column("c", text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestParse(t *testing.T) {
	for _, c := range [][3]string{
		{"boolean", "TRUE", "1"}, {"boolean", "1", "NULL"},
		{"tinyint", "-128", "-128"}, {"tinyint", "128", "NULL"}, {"int", "1.9", "1"}, {"int", ".5", "0"}, {"int", " 1", "NULL"}, {"int", "", "NULL"},
		{"float", "2f", "2"}, {"float", "1e50", "+Inf"}, {"double", "inf", "NULL"}, {"double", "", "NULL"},
		{"varchar(2)", "ééé", "éé"}, {"char(3)", "a  b", "a"},
		{"decimal(6,2)", "-1.005", "-101"}, {"decimal(6,2)", "9999.995", "NULL"}, {"decimal(6,2)", "1e2", "10000"}, {"decimal(6,2)", "0.005", "1"},
		{"decimal(6,2)", "1e-9999", "0"}, {"decimal(6,2)", "1e9999", "NULL"}, {"decimal(6,2)", ".", "NULL"},
		{"decimal(38,1)", "12345678901234567890.16", "123456789012345678902"},
		{"date", "1969-12-31 x", "-1"}, {"date", "1970-1-32", "31"}, {"date", "1970", "NULL"},
		{"timestamp", "1970-01-01 0:1:2.5", "62 500000000"}, {"timestamp", "1970-01-01T01:00", "3600 0"}, {"timestamp", "1970-01-02", "86400 0"},
		{"timestamp", "1970-01-01 01:00", "NULL"}, {"timestamp", "1970-01-01T00:00:00Z", "NULL"},
	} {
		column, err := Column("c", c[0])
		if err != nil {
			t.Fatal(err)
		}
		var (
			v   Value
			got string
		)
		switch {
		case !v.Parse(&column, []byte(c[1])):
			got = "NULL"
		case column.Kind == Float || column.Kind == Double:
			got = fmt.Sprint(v.Float)
		case column.Kind == Decimal:
			got = v.Unscaled.String()
		case column.Kind == Timestamp:
			got = fmt.Sprint(v.Int, v.Nanos)
		case v.Bytes != nil:
			got = string(v.Bytes)
		default:
			got = fmt.Sprint(v.Int)
		}
		if got != c[2] {
			t.Errorf("%s of %q is %s, want %s", c[0], c[1], got, c[2])
		}
	}
}
