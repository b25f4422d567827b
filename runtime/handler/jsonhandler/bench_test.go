package jsonhandler

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/event"
)

func BenchmarkParse(b *testing.B) {
	const events = 100
	for _, sample := range []struct {
		name, unit string
		repeats    int
	}{
		{"short", "x", 50},
		{"usual", `\"Mozilla/5.0 (X11; Linux x86_64)`, 7},
		{"Chinese", "商品目录 ", 16},
		{"escaped Chinese", `\u5546\u54c1\u76ee\u5f55 `, 16},
		{"JSON", `\"name\":\"value\",`, 14},
		{"long", "x", 10_000},
	} {
		b.Run(sample.name, func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 2))
			var items []string
			for n := range events {
				body := strings.Repeat(sample.unit, sample.repeats*3/4+random.IntN(sample.repeats/2))
				items = append(items, fmt.Sprintf(`{"headers":{"host":"web%d"},"body":"%s"}`, n%8, body))
			}
			request := []byte("[" + strings.Join(items, ",") + "]")
			var pool event.Pool
			for b.Loop() {
				batch := pool.Get()
				err := parse(batch.Copy(request), batch)
				if err != nil {
					b.Fatal(err)
				}
				batch.Release()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*events), "ns/event")
		})
	}
}
