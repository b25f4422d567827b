package datetime_test

import (
	"errors"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/datetime"
)

// FuzzScan takes the steps that generated parsers are made of, in any order.
func FuzzScan(f *testing.F) {
	f.Add([]byte{0, 1, 2, 3, 4, 5, 6}, []byte("2024-Mar24123+08:00UTC"))
	f.Fuzz(func(t *testing.T, steps, text []byte) {
		var (
			joda   datetime.Joda
			simple datetime.Simple
		)
		joda.Start(text)
		simple.Start(text)
		for _, step := range steps {
			field, width := []datetime.Field{datetime.Year, datetime.Month, datetime.Day, datetime.Hour}[step/8%4], 1+int(step/32)
			[]func(){
				func() { joda.Number(field, width); simple.Number(field, width) },
				func() { joda.Literal("-"); simple.Literal("-") },
				func() { joda.Name(datetime.Month); simple.Name(datetime.Month) },
				func() { joda.TwoDigitYear(datetime.Year); simple.ShortYear(width) },
				func() { joda.Fraction(width) },
				func() { joda.Offset(); simple.Zone() },
				joda.ZoneName,
				joda.ZoneID,
			}[step%8]()
		}
		simple.End()
		for _, millis := range []func(*time.Location) (int64, error){joda.Millis, simple.Millis} {
			if _, err := millis(time.UTC); err != nil {
				if e, ok := errors.AsType[*datetime.ParseError](err); !ok || e.Error() == "" {
					t.Errorf("got %#v", err)
				}
			}
		}
	})
}
