package scribe

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/internal/net/intake"
	"github.com/flumec/flumec/runtime/internal/net/intake/intaketest"
	"github.com/flumec/flumec/runtime/internal/wire/thrift"
)

// request logs the bytes ff 00 in the category web.
const request = "\x00\x00\x00\x29" + "\x00\x00\x00\x03Log\x01\x00\x00\x00\x01" + "\x0f\x00\x01\x0c\x00\x00\x00\x01" +
	"\x0b\x00\x01\x00\x00\x00\x03web\x0b\x00\x02\x00\x00\x00\x02\xff\x00\x00\x00"

func TestBinaryMessagesAndTheLimit(t *testing.T) {
	f := (&agenttest.Flow{Source: New(Config{MaxReadBufferBytes: int64(len(request) - 4)})}).Start(t)
	intaketest.Exchange(t, f, request, true)
	if got := f.Take(1)[0].String(); got != "{category=web} \xff\x00" {
		t.Errorf("the event is %q", got)
	}
	intaketest.Exchange(t, f, "\x00\x00\x00\x2a", false)
	f.WaitLog("exceeds the limit of 41")
}

func TestAStopAnswersEveryRequestThatWasWritten(t *testing.T) {
	r := (&intaketest.Rig{Source: New(Config{MaxReadBufferBytes: 100}), FirstWait: 1200 * time.Millisecond}).Open(t)
	conn := r.Dial("tcp")
	_, _ = io.WriteString(conn, strings.Repeat(request, 100))
	r.Stop()
	replies, _ := io.ReadAll(conn)
	if got := strings.Count(string(replies), "Log"); got != 100 || len(r.Bodies()) != 100 {
		t.Errorf("of 100 requests, %d were stored and %d answered", len(r.Bodies()), got)
	}
}

func FuzzConnection(f *testing.F) {
	f.Add([]byte(request))
	f.Fuzz(func(t *testing.T, input []byte) {
		out, conn := &intaketest.Output{}, intaketest.NewConn(input)
		service := thrift.Service{Batch: "Log", Event: readEntry, MaxFrame: 1 << 20}
		service.Serve(t.Context(), intake.New(intaketest.Env(), out), conn, intaketest.Socket{})
		if out.Events > 0 && conn.Output.Len() == 0 {
			t.Errorf("%d events were taken, and none was answered", out.Events)
		}
	})
}
