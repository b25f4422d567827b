package json

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/event"
)

func line(t *testing.T, c Config, e event.Event) string {
	t.Helper()
	out, err := New(c).NewEncoder().Append(nil, &e)
	text, ended := strings.CutSuffix(string(out), "\n")
	if err != nil || !ended || strings.ContainsAny(text, "\r\n") || !json.Valid(out) || !utf8.Valid(out) {
		t.Fatalf("%q is not one line of JSON: %v", out, err)
	}
	return text
}

func TestForms(t *testing.T) {
	of := agenttest.Event
	embed := Config{EmbedBody: true}
	flat := Config{Flat: true, BodyName: "message", Names: []Name{{"timestamp", "time"}}}
	for _, c := range []struct {
		config Config
		event  event.Event
		want   string
	}{
		{Config{}, of(""), `{"headers":{},"body":""}`},
		{Config{}, of("é\"\\\n\x01", "a", "1", "b\t", "{"), `{"headers":{"a":"1","b\t":"{"},"body":"é\"\\\n\u0001"}`},
		{Config{}, of("\xff", "a", "\xfe"), `{"headers_base64":{"a":"/g=="},"body_base64":"/w=="}`},
		{Config{}, of(`{"a":1}`), `{"headers":{},"body":"{\"a\":1}"}`},
		{embed, of("{\"a\":\r\n[1]}"), `{"headers":{},"body":{"a":  [1]}}`},
		{embed, of(`"a"`), `{"headers":{},"body":"\"a\""}`},
		{embed, of(`{},"forged":{}`), `{"headers":{},"body":"{},\"forged\":{}"}`},
		{embed, of(`{"a":`), `{"headers":{},"body":"{\"a\":"}`},
		{embed, of("[\"\xff\"]"), `{"headers":{},"body_base64":"WyL/Il0="}`},
		{flat, of("x", "timestamp", "1", "host", "h"), `{"time":"1","host":"h","message":"x"}`},
		{flat, of("x", "message", "m", "time", "t"), `{"headers":{"message":"m","time":"t"},"message":"x"}`},
		{flat, of("\xff", "a", "\xfe", "b", "1"), `{"b":"1","headers_base64":{"a":"/g=="},"message_base64":"/w=="}`},
		{Config{Flat: true, Names: []Name{{"a", "body"}}}, of("x", "a", "1"), `{"_body":"1","body":"x"}`},
	} {
		if got := line(t, c.config, c.event); got != c.want {
			t.Errorf("%q gave %s, want %s", c.event, got, c.want)
		}
	}
}

func TestAnyBytesComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "a run of text that is longer than a vector", `"`, `\`, "\n", "\x00", "\x7f", "é", "世", "\u2028", "{", "\xff", "\xe4"}
	text := func() (s string) {
		for range random.IntN(5) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 3000 {
		body := text()
		want := map[string]string{text(): text(), text(): text()}
		e := event.Event{Body: []byte(body)}
		for name, value := range want {
			e.Headers = event.Set(e.Headers, name, []byte(value))
		}

		var read struct {
			Headers      map[string]string
			Body         string
			BinaryBody   []byte            `json:"body_base64"`
			BinaryValues map[string][]byte `json:"headers_base64"`
			BinaryNames  map[string][]byte `json:"headers_base64_names"`
		}
		if err := json.Unmarshal([]byte(line(t, Config{}, e)), &read); err != nil {
			t.Fatal(err)
		}
		got := map[string]string{}
		maps.Copy(got, read.Headers)
		for name, value := range read.BinaryValues {
			got[name] = string(value)
		}
		for encoded, value := range read.BinaryNames {
			name, _ := base64.StdEncoding.DecodeString(encoded)
			got[string(name)] = string(value)
		}
		if !maps.Equal(got, want) || read.Body+string(read.BinaryBody) != body {
			t.Fatalf("%q came back as %q", e, read)
		}
		line(t, Config{Flat: true, EmbedBody: true}, e)
	}
}
