package orc

import (
	"bytes"
	"math"
	"slices"
	"testing"
)

func TestRuns(t *testing.T) {
	var falling []int64
	for n := range int64(100) {
		falling = append(falling, 100-n)
	}
	for name, c := range map[string][2][]byte{
		"a run":          {encodeUnsigned(slices.Repeat([]int64{7}, 100)), {0x61, 0, 7}},
		"a step":         {encodeUnsigned(falling), {0x61, 0xff, 100}},
		"literals":       {encodeUnsigned([]int64{2, 3, 6, 7, 11}), {0xfb, 2, 3, 6, 7, 11}},
		"too long a run": {encodeBytes(make([]byte, 131)), {127, 0, 0xff, 0}},
		"rising bytes":   {encodeBytes([]byte{1, 2, 3, 3, 3}), {0xfe, 1, 2, 0, 3}},
		"a wide step":    {encodeSigned([]int64{0, 256, 512}), {0xfd, 0, 0x80, 4, 0x80, 8}},
		"no wrapping":    {encodeSigned([]int64{math.MaxInt64 - 1, math.MaxInt64, math.MinInt64})[:1], {0xfd}},
	} {
		if !bytes.Equal(c[0], c[1]) {
			t.Errorf("%s: got %x, want %x", name, c[0], c[1])
		}
	}
}
