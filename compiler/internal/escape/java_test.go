//go:build integration

package escape

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/compiler/internal/gentest"
)

func pick[T any](r *rand.Rand, list ...T) T { return list[r.IntN(len(list))] }

func TestAgainstFlume(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	pieces := strings.Fields(`%Y %y %m %n %b %B %d %e %a %A %j %D %H %k %I %l %M %S %p %z %s %t %c %% %F %2 %_ % %- %{ } %{a} %{b.c-d} %{none} %{} %[] / / - ' $1 \ 日 x`)
	sources := []string{"%c %z %s"}
	for range 200 {
		var source string
		for range 1 + r.IntN(8) {
			source += pick(r, pieces...)
		}
		sources = append(sources, source, sources[0])
	}
	var requests []string
	for _, source := range sources {
		for range 6 {
			zone := pick(r, "UTC", "GMT+8", "Etc/GMT+8", "CST", "IST", "Europe/London", "Australia/Lord_Howe", "America/St_Johns", "America/Havana")
			rounding := pick(r, "0s\t0", fmt.Sprint("1s\t", 1+r.IntN(60)), fmt.Sprint("1m\t", 1+r.IntN(60)), fmt.Sprint("1h\t", 1+r.IntN(24)))
			// Walk over a change of the clocks, in small steps and large.
			millis := pick(r, date(3, 10, 5), date(11, 3, 4), date(3, 31, 0), date(10, 27, 0), date(4, 6, 14), date(10, 5, 14), date(12, 31, 22), 1+r.Int64N(2e12))
			for range 15 {
				millis += r.Int64N(pick[int64](r, 1000, 60_000, 3_000_000))
				requests = append(requests, fmt.Sprintf("%s\t%s\t%s\ttimestamp=%d\ta=%s\tb.c-d=", source, zone, rounding, millis, pick(r, "x/y", "%Y$1\\", "日")))
			}
		}
	}
	for _, timestamp := range []string{"", " 1", "1 ", "1.5", "1e3", "+1709600825678", "0017", "0", "-1", "-1500", "-", "1709600825", "1709600825678000", "1709600825678000000", "9223372036854775807", "9223372036854775808"} {
		requests = append(requests, "%c %s %t\tUTC\t0s\t0\ttimestamp="+timestamp)
	}
	requests = append(requests, "%s\tUTC\t0s\t0", "%[localhost] %[Ip] %[FQDN]\tUTC\t0s\t0")
	gentest.Compare(t, requests, build(t, requests)(requests), gentest.Java(t, "testdata/Oracle.java")(requests))
}

func date(month time.Month, day, hour int) int64 {
	return time.Date(2024, month, day, hour, 0, 0, 0, time.UTC).UnixMilli()
}
