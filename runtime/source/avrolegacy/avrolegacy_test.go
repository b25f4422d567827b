package avrolegacy

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/internal/net/intake"
	"github.com/flumec/flumec/runtime/internal/net/intake/intaketest"
)

var request = []byte("\x00\x00\x00\x22" + protocol.Hash + "\x00" + protocol.Hash + "\x00" +
	"\x00\x00\x00\x16" + "\x00\x0cappend" + "\x0e\x06\x04hi\x10\x02h\x02\x02f\x02v\x00" + "\x00\x00\x00\x00")

func post(h http.Handler, body []byte) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(body)))
	return w
}

func TestFieldsKeepTheirValuesAndAFullChannelIsAnError(t *testing.T) {
	source := New(Config{Host: "127.0.0.1"}).(*avroLegacy)
	f := (&agenttest.Flow{Source: source, Channel: intaketest.SmallChannel(1)}).Start(t)
	f.SetDown(true)
	post(source, request)
	if reply := post(source, request).Body.String(); !strings.Contains(reply, "channel is full") {
		t.Errorf("the second reply is %q", reply)
	}
	f.SetDown(false)
	if got := f.Take(1)[0].String(); got != "{host=h, timestamp=7, pri=INFO, nanos=8, f=v, FlumeOG=yes} hi" {
		t.Errorf("the event is %s", got)
	}
}

func FuzzRequest(f *testing.F) {
	f.Add(request)
	f.Fuzz(func(t *testing.T, body []byte) {
		source, out := New(Config{}).(*avroLegacy), &intaketest.Output{}
		source.intake = intake.New(intaketest.Env(), out)
		if status := post(source, body).Code; out.Events > 0 && status != http.StatusOK {
			t.Errorf("an event was taken, and the status is %d", status)
		}
	})
}
