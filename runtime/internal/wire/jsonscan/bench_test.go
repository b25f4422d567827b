package jsonscan

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func BenchmarkRead(b *testing.B) {
	random, agent := rand.New(rand.NewPCG(1, 2)), "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/126.0.0.0"
	var lines [4096][]byte
	for i := range lines {
		lines[i] = fmt.Appendf(nil, `{"id":%d,"client":{"ip":"10.%d.%d.7","agent":%q},"page":{"path":"/cart/%x","status":200,"cached":%t},"ts":1709632800}`,
			1e6+i, random.IntN(256), random.IntN(256), agent[random.IntN(10):], random.Uint64(), random.IntN(2) == 0)
	}
	var o Outline
	for i := 0; b.Loop(); i++ {
		if err := o.Read(lines[i%len(lines)]); err != nil {
			b.Fatal(err)
		}
	}
}
