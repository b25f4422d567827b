//go:build integration

package props

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/flumec/flumec/compiler/internal/gentest"
)

func TestAgainstJava(t *testing.T) {
	pieces := []string{
		"a", "b.c", "u", "n", "t", "12", "é", "中", "😀", "${x}", `"`,
		" ", " ", "\t", "\f", "=", "=", ":", "#", "!", "\n", "\n", "\r", "\r\n",
		`\`, `\`, `\\`, "\\\n", "\\\r\n", "\\\r", `\ `, `\u0041`, `\u003d`, `\u005C`, `\u000a`, `\u4E2d`,
		"x" + `\uD83D\uDE00`, // A backslash before it would leave half a pair, which only Java can hold.
	}
	random := rand.New(rand.NewPCG(1, 2))
	var texts, requests, got []string
	for range 50_000 {
		text := ""
		for range 1 + random.IntN(20) {
			text += pieces[random.IntN(len(pieces))]
		}
		entries, failed := parse(text)
		answer := "entries"
		for _, e := range entries {
			if e.Key+e.Value != "" {
				answer += fmt.Sprintf(" %x=%x", e.Key, e.Value)
			}
		}
		if failed {
			answer = "error"
		}
		texts, requests, got = append(texts, text), append(requests, hex.EncodeToString([]byte(text))), append(got, answer)
	}
	gentest.Compare(t, texts, got, gentest.Java(t, "testdata/Oracle.java")(requests))
}
