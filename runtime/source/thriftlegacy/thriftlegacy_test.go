package thriftlegacy

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/internal/net/intake"
	"github.com/flumec/flumec/runtime/internal/net/intake/intaketest"
)

const (
	call    = "\x80\x01\x00\x04\x00\x00\x00\x06append\x00\x00\x00\x01\x0c\x00\x01"
	request = call + "\x0a\x00\x01\x00\x00\x00\x00\x00\x00\x00\x07" + "\x08\x00\x02\x00\x00\x00\x03" + "\x0b\x00\x03\x00\x00\x00\x02hi" + "\x00\x00"
)

func TestAFullChannelPausesTheSender(t *testing.T) {
	f := (&agenttest.Flow{Source: New(Config{Host: "127.0.0.1"}), Channel: intaketest.SmallChannel(2)}).Start(t)
	intaketest.Exchange(t, f, strings.Repeat(request, 50), true)
	if got := f.Take(50)[49].String(); got != "{host=, timestamp=7, pri=INFO, nanos=0, FlumeOG=yes} hi" {
		t.Errorf("the last event is %s", got)
	}
	intaketest.Exchange(t, f, call+"\x0b\x00\x03\x7f\xff\xff\xff", false)
	f.WaitLog("limit of 128 MiB")
}

func TestAStopReadsEveryCallHoweverSlowTheChannel(t *testing.T) {
	r := (&intaketest.Rig{Source: New(Config{Host: "127.0.0.1"}), FirstWait: 1200 * time.Millisecond}).Open(t)
	_, _ = io.WriteString(r.Dial("tcp"), strings.Repeat(request, 1000)+call)
	r.Stop()
	if len(r.Bodies()) != 1000 || !strings.Contains(r.Log.String(), "ERROR") {
		t.Errorf("%d events of 1000 arrived, or the unfinished call is not reported", len(r.Bodies()))
	}
}

func FuzzConnection(f *testing.F) {
	f.Add([]byte(request + request))
	f.Fuzz(func(t *testing.T, input []byte) {
		out := &intaketest.Output{}
		source := thriftLegacy{out: out, intake: intake.New(intaketest.Env(), out)}
		source.intake.Converse(intaketest.NewConn(input), intaketest.Socket{}, func(r *bufio.Reader, m *intake.Message) ([]byte, error) {
			return source.call(t.Context(), r, m)
		})
		if calls := strings.Count(string(input), "append"); out.Events > calls {
			t.Errorf("%d events from %d calls", out.Events, calls)
		}
	})
}
