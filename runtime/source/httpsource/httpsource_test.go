package httpsource

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/handler"
	"github.com/flumec/flumec/runtime/handler/blob"
	"github.com/flumec/flumec/runtime/handler/jsonhandler"
	"github.com/flumec/flumec/runtime/handler/rawbody"
	"github.com/flumec/flumec/runtime/internal/net/intake"
	"github.com/flumec/flumec/runtime/internal/net/intake/intaketest"
)

func start(t *testing.T, h handler.Handler) *agenttest.Flow {
	source := New(Config{Bind: "127.0.0.1", Handler: h, RequestHeaderSize: 1000})
	return (&agenttest.Flow{Source: source, Channel: intaketest.SmallChannel(2)}).Start(t)
}

func post(path, contentType, body string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s", path, contentType, len(body), body)
}

// failing is a handler that adds an event, and then fails.
type failing struct{ err error }

func (f failing) Handle(_ *http.Request, body []byte, b *event.Batch) error {
	b.Add(nil, body)
	return f.err
}

// What the source does as Flume does is tested against Flume. These are the rest.
func TestRequests(t *testing.T) {
	json, small := jsonhandler.New(jsonhandler.Config{}), blob.New(blob.Config{MaxBlobLength: 4})
	const chunked = "POST / HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
	for _, c := range []struct {
		handler                 handler.Handler
		request, status, events string
	}{
		{json, post("/", "text/plain", `[{"headers":{"a":null},"body":"é"}]`), "200", "[{} é]"},
		{json, post("/", "text/plain; charset=UTF-16", "\xff\xfe[\x00{\x00b\x00o\x00d\x00y\x00:\x00a\x00}\x00]\x00"), "200", "[{} \xfe\xff\x00a]"},
		{json, post("/", "text/plain; charset=GBK", "[]"), "400", "[]"},
		{json, post("/", "", ""), "400", "[]"},
		{json, post("/", "", "[{},]"), "400", "[]"},
		{json, post("/", "", "[{},null]"), "400", "[]"},
		{json, post("/", "", "[{a:"+strings.Repeat("[", 300)+strings.Repeat("]", 300)+"}]"), "400", "[]"},
		{json, post("/", "", "[{},{},{}]"), "503", "[]"},
		{json, post("/"+strings.Repeat("x", 10_000), "", "[{}]"), "431", "[]"},
		{json, "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 200000000\r\n\r\n", "413", "[]"},
		{small, post("/", "", "1234"), "200", "[{} 1234]"},
		{small, post("/", "", "12345"), "413", "[]"},
		{small, chunked + "5\r\n12345\r\n0\r\n\r\n", "413", "[]"},
		{small, chunked + "2\r\n12\r\n", "400", "[]"},
		{small, post("/?a=%zz", "", ""), "400", "[]"},
		{rawbody.New(rawbody.Config{}), post("/?a=1", "", "x"), "200", "[{a=1} x]"},
		{rawbody.New(rawbody.Config{Mandatory: []string{"a", "b"}}), post("/?a=1", "", "x"), "400", "[]"},
		{failing{handler.Refuse(http.StatusUnauthorized, "no\r\nX-Forged: 1")}, post("/", "", "x"), "401", "[]"},
		{failing{errors.New("a bug")}, post("/", "", "x"), "500", "[]"},
	} {
		f := start(t, c.handler)
		head, _, _ := strings.Cut(intaketest.Exchange(t, f, c.request, true), "\r\n\r\n")
		f.Stop()
		if !strings.HasPrefix(head, "HTTP/1.1 "+c.status) || fmt.Sprint(f.Events()) != c.events || strings.Contains(head+f.Log(), "\nX-Forged") {
			t.Errorf("%.200q: the reply is %q and the events %q; want %s and %q", c.request, head, f.Events(), c.status, c.events)
		}
	}
}

func TestARequestInProgressSurvivesAStop(t *testing.T) {
	r := (&intaketest.Rig{Source: New(Config{Bind: "127.0.0.1", Handler: rawbody.New(rawbody.Config{})})}).Open(t)
	conn := r.Dial("tcp")
	fmt.Fprint(conn, "POST / HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: 4\r\n\r\n")
	r.BeginStop()
	_, _ = conn.Read(make([]byte, 100))
	fmt.Fprint(conn, "late")
	r.Stop()
	if reply, _ := io.ReadAll(conn); !strings.HasPrefix(string(reply), "HTTP/1.1 200") || len(r.Bodies()) != 1 {
		t.Errorf("the reply is %q, and the events are %q", reply, r.Bodies())
	}
}

func TestAStopAnswersEveryRequestThatWasWritten(t *testing.T) {
	request := post("/", "", "body")
	for name, prepare := range map[string]func(*intaketest.Rig, net.Conn){
		"not yet accepted": func(*intaketest.Rig, net.Conn) {},
		"idle": func(r *intaketest.Rig, conn net.Conn) {
			r.Start()
			fmt.Fprint(conn, "OPTIONS * HTTP/1.1\r\nHost: localhost\r\n\r\n")
			_, _ = conn.Read(make([]byte, 1000))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := New(Config{Bind: "127.0.0.1", Handler: rawbody.New(rawbody.Config{})})
			r := (&intaketest.Rig{Source: source, FirstWait: 1200 * time.Millisecond}).Open(t)
			conn := r.Dial("tcp")
			prepare(r, conn)
			fmt.Fprint(conn, strings.Repeat(request, 100))
			r.Stop()
			replies, _ := io.ReadAll(conn)
			if got := strings.Count(string(replies), "HTTP/1.1 200"); got != 100 || len(r.Bodies()) != 100 {
				t.Errorf("of 100 requests, %d were stored and %d answered", len(r.Bodies()), got)
			}
		})
	}
}

func TestAConnectionOutlastsPausesUntilItsIdleTimeout(t *testing.T) {
	source := New(Config{Bind: "127.0.0.1", Handler: rawbody.New(rawbody.Config{}), IdleTimeout: 2 * time.Second})
	f := (&agenttest.Flow{Source: source}).Start(t)
	conn, request := intaketest.Dial(t, "tcp", f), post("/", "", "body")
	// Pauses fall between requests, in the first word, after pipelined bytes, and in a body.
	for _, piece := range []string{request, request + request[:2], request[2:] + request[:len(request)-2], request[len(request)-2:]} {
		fmt.Fprint(conn, piece)
		time.Sleep(300 * time.Millisecond)
	}
	replies, err := io.ReadAll(conn)
	if got := strings.Count(string(replies), "HTTP/1.1 200"); err != nil || got != 4 || fmt.Sprint(f.Take(4)) != "[{} body {} body {} body {} body]" {
		t.Errorf("%d requests of 4 were answered, and then %v", got, err)
	}
}

func TestEmptyLinesBeforeARequestAreIgnored(t *testing.T) {
	const body = "\r\n\r\nbody\r\n"
	plain := post("/", "", body)
	get := strings.Replace(plain, "POST", "GET", 1)
	const chunked = "POST / HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\na\r\n" + body + "\r\n0\r\n\r\n"
	text := "\r\n" + get + "\r\n" + plain + "\r\n\r\n\n\r\n" + chunked + "\r\n" + plain
	for _, step := range []int{1, 7, len(text)} {
		f := (&agenttest.Flow{Source: New(Config{Bind: "127.0.0.1", Handler: rawbody.New(rawbody.Config{})})}).Start(t)
		conn := intaketest.Dial(t, "tcp", f)
		for piece := range slices.Chunk([]byte(text), step) {
			_, _ = conn.Write(piece)
			time.Sleep(100 * time.Microsecond) // Let it be a read of its own.
		}
		if got := agenttest.Bodies(f.Take(4)); !slices.Equal(got, []string{body, body, body, body}) {
			t.Errorf("in steps of %d, the bodies are %q", step, got)
		}
	}
}

func FuzzParameters(f *testing.F) {
	f.Add("a=1&a=2&b=%41+;&&c", "d=4")
	f.Fuzz(func(t *testing.T, query, form string) {
		out, w := &intaketest.Output{}, httptest.NewRecorder()
		r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(form))
		r.URL.RawQuery, r.Header["Content-Type"] = query, []string{"application/x-www-form-urlencoded"}
		source := New(Config{Handler: blob.New(blob.Config{})}).(*httpSource)
		source.intake = intake.New(intaketest.Env(), out)
		if source.ServeHTTP(w, r); (out.Events == 1) != (w.Code == http.StatusOK) {
			t.Errorf("%d events, and the status %d", out.Events, w.Code)
		}
	})
}
