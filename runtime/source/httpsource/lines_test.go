package httpsource

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/handler"
	"github.com/flumec/flumec/runtime/handler/jsonhandler"
	"github.com/flumec/flumec/runtime/handler/rawbody"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func TestLinesAndGzip(t *testing.T) {
	const ndjson, maxBody = "application/x-ndjson", 1000
	json, raw := jsonhandler.New(jsonhandler.Config{}), rawbody.New(rawbody.Config{})
	for _, c := range []struct {
		handler                     handler.Handler
		contentType, encoding, body string
		status                      int
		events                      string
	}{
		{json, ndjson, "", `{"headers":{"a":"1\t"},"body":"x\"y"}` + "\r\n\n" + `{"body":{"b":2}}`, 200, "[{a=1\t} x\"y {} {\"b\":2}]"},
		{json, ndjson, "", `{"headers_base64":{"a":"/g=="},"headers_base64_names":{"/w==":"/g=="},"body_base64":"/w=="}`, 200, "[{a=\xfe, \xff=\xfe} \xff]"},
		{json, ndjson, "", `{"headers":{"a":"1"},"body":"x\n","level":3}`, 200, `[{} {"headers":{"a":"1"},"body":"x\n","level":3}]`},
		{json, ndjson, "", `{"headers":{"a":{}},"body":""}` + "\n{}\n7", 200, `[{} {"headers":{"a":{}},"body":""} {} {} {} 7]`},
		{json, "Application/JSONL; charset=utf-8", "", `{"message":"x"}`, 200, `[{} {"message":"x"}]`},
		{json, ndjson, "", `[{"body":"as in Flume"}]`, 200, "[{} as in Flume]"},
		{json, ndjson, "", "", 200, "[]"},
		{json, ndjson, "", "{}\n{", 400, "[]"},
		{json, "application/json", "", "{}\n{}", 400, "[]"},
		{json, ndjson, "gzip", gzipped(`{"body":"a"}`+"\n") + gzipped(`{"body":"b"}`), 200, "[{} a {} b]"},
		{json, "application/json", "GZIP", gzipped(`[{"body":"a"}]`), 200, "[{} a]"},
		{json, "application/json", "UTF-8", `[{"body":"a"}]`, 200, "[{} a]"},
		{json, ndjson, "gzip", "{}", 400, "[]"},
		{json, ndjson, "gzip", gzipped("{}\n{}")[:25], 400, "[]"},
		{json, ndjson, "gzip", gzipped(strings.Repeat("{}\n", maxBody)), 413, "[]"},
		{raw, "", "gzip", gzipped("a"), 200, "[{} " + gzipped("a") + "]"},
	} {
		source := &httpSource{config: Config{Bind: "127.0.0.1", Handler: c.handler}, maxBody: maxBody}
		f := (&agenttest.Flow{Source: source}).Start(t)
		request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(c.body))
		request.Header = http.Header{"Content-Type": {c.contentType}, "Content-Encoding": {c.encoding}}
		answer := httptest.NewRecorder()
		source.ServeHTTP(answer, request)
		f.Stop()
		if got := fmt.Sprint(f.Events()); answer.Code != c.status || got != c.events {
			t.Errorf("%q: got %d %q and %q, want %d and %q", c.body, answer.Code, answer.Body, got, c.status, c.events)
		}
	}
}
