package logger_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/sink/logger"
)

func TestFormat(t *testing.T) {
	f := (&agenttest.Flow{Sink: logger.New(logger.Config{MaxBytesToLog: 19})}).Start(t)
	f.Put(agenttest.Event("", "a", "1", "b", "x\nforged"), agenttest.Event("0123456789abcdefXé, and more"))
	f.Stop()
	for _, want := range []string{
		`Event: { headers:{a=1, b=x\nforged} body: }`,
		"Event: { headers:{} body: 30 31 32 33 34 35 36 37 38 39 61 62 63 64 65 66 0123456789abcdef\n" +
			"00000010 58 C3 A9 " + strings.Repeat("   ", 13) + "X.. }",
	} {
		if !strings.Contains(f.Log(), strconv.Quote(want)) {
			t.Errorf("the log lacks %q", want)
		}
	}
}
