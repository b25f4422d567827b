package post

import (
	"net/http"
	"strconv"
	"testing"
	"time"
)

// FuzzRetryAfter wants no header to silence a sink for longer than the limit.
func FuzzRetryAfter(f *testing.F) {
	f.Add("4294967295", "")
	f.Add("Fri, 31 Dec 9999 23:59:59 GMT", "Mon, 01 Jan 0001 00:00:00 GMT")
	f.Fuzz(func(t *testing.T, value, date string) {
		got := retryAfter(http.Header{"Retry-After": {value}, "Date": {date}}, time.Unix(1_700_000_000, 0))
		if got > maxRetryAfter {
			t.Fatalf("it waits for %v", got)
		}
		seconds, err := strconv.ParseUint(value, 10, 11)
		if err == nil && got != time.Duration(seconds)*time.Second {
			t.Errorf("%q gave %v", value, got)
		}
	})
}
