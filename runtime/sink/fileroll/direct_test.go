package fileroll_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/serializer/text"
	"github.com/flumec/flumec/runtime/sink/fileroll"
	"github.com/flumec/flumec/runtime/sink/fileroll/sequence"
)

func TestLinesAreWrittenAsTheyAreWhereverTheyLie(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(3, 4)), t.TempDir()
	f := (&agenttest.Flow{Sink: fileroll.New(fileroll.Config{
		Directory: dir, BatchSize: 100, Serializer: text.New(text.Config{AppendNewline: true}), PathManager: sequence.New(sequence.Config{}),
	})}).Start(t)

	var want []byte
	for round := range 40 {
		// One line in so many is dropped, empty, or ends in something else.
		odd := []int{3, 50, 1000, 1_000_000}[round%4]
		b := f.Out.NewBatch()
		b.Spare(1000 * 2000)
		for range 1000 {
			size, ending, dropped := 100+random.IntN(1800), "\n", false
			switch random.IntN(5 * odd) {
			case 0:
				size = random.IntN(20)
			case 1:
				ending = "\r\n"
			case 2:
				ending = " "
			case 3:
				ending = ""
			case 4:
				dropped = true
			}
			body := b.Copy(bytes.Repeat([]byte{byte('a' + random.IntN(26))}, size))
			b.Copy([]byte(ending))
			if !dropped {
				b.Add(nil, body)
				want = append(append(want, body...), '\n')
			}
		}
		if _, err := f.Out.Put(t.Context(), b); err != nil {
			t.Fatal(err)
		}
	}
	f.Stop()
	paths, _ := filepath.Glob(dir + "/*")
	if got, err := os.ReadFile(paths[0]); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the file has %d bytes, not the %d that were put: %v", len(got), len(want), err)
	}
}
