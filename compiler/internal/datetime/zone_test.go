//go:build integration

package datetime

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/compiler/internal/gentest"
	"github.com/flumec/flumec/runtime/value/zone"
)

func TestZonesAgainstJava(t *testing.T) {
	java := gentest.Java(t, "testdata/Zones.java")
	ids := slices.DeleteFunc(strings.Fields(java([]string{"ids"})[0]), func(id string) bool { return strings.HasPrefix(id, "SystemV/") })
	ids = append(ids, "UTC+8", "+08:00", "asia/shanghai", "gmt+8", "Local", "localtime", "posix/UTC", "Asia//Tokyo", "Z", "PDT")
	r := rand.New(rand.NewPCG(7, 8))
	for range 3000 {
		id := "GMT" + pick(r, "+", "-", "")
		for range r.IntN(6) {
			id += pick(r, "0", "0", "1", "2", "3", "5", "8", ":")
		}
		ids = append(ids, id)
	}
	got := make([]string, len(ids))
	for i, id := range ids {
		got[i] = "unknown"
		if loc, err := zone.Load(id); err == nil {
			_, january := time.Unix(1642000000, 0).In(loc).Zone()
			_, july := time.Unix(1657000000, 0).In(loc).Zone()
			got[i] = fmt.Sprint(january, july)
		}
	}
	gentest.Compare(t, ids, got, java(ids))
}
