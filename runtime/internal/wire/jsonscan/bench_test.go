package jsonscan

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func BenchmarkRead(b *testing.B) {
	const agent = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/126.0.0.0"
	random := rand.New(rand.NewPCG(1, 2))
	pageView := func(text string) []byte {
		return fmt.Appendf(nil, `{"id":%d,"client":{"ip":"10.%d.%d.7","agent":"%s"},"page":{"path":"/cart/%x","status":200,"cached":%t},"ts":1709632800}`,
			1e6+random.IntN(1e6), random.IntN(256), random.IntN(256), text, random.Uint64(), random.IntN(2) == 0)
	}
	for _, sample := range []struct {
		name  string
		lines int
		line  func() []byte
	}{
		{"short", 4096, func() []byte {
			return fmt.Appendf(nil, `{"id":%d,"page":"/%x","ts":1709632800}`, random.IntN(1e6), random.IntN(1e6))
		}},
		{"usual", 4096, func() []byte { return pageView(agent[random.IntN(10):]) }},
		{"Chinese", 4096, func() []byte { return pageView(strings.Repeat("商品目录，", 3+random.IntN(6))) }},
		{"escaped", 4096, func() []byte { return pageView(strings.Repeat(`\"name\":\"\u5546\u54c1\",`, 3+random.IntN(6))) }},
		{"long", 64, func() []byte { return pageView(strings.Repeat(agent, 100+random.IntN(50))) }},
	} {
		b.Run(sample.name, func(b *testing.B) {
			lines := make([][]byte, sample.lines)
			for i := range lines {
				lines[i] = sample.line()
			}
			var o Outline
			for i := 0; b.Loop(); i++ {
				err := o.Read(lines[i%len(lines)])
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
