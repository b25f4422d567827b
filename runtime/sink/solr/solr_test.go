package solr

import (
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/value/morphline"
)

func TestSchemaPrefersNamesThenLongPatterns(t *testing.T) {
	s, err := parseSchema([]byte(`{"schema":{
		"fieldTypes":[{"name":"b","class":"solr.BinaryField"},{"name":"s","class":"solr.StrField"}],
		"fields":[{"name":"id_raw","type":"s"}],
		"dynamicFields":[{"name":"x_*","type":"s"},{"name":"*_raw","type":"b"}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]kind{"id_raw": plain, "x_raw": binary, "x_y": plain, "raw": unknown} {
		if got := s.kind(name); got != want {
			t.Errorf("%s has the kind %d, want %d", name, got, want)
		}
	}
	if _, err := parseSchema([]byte(`{"status":"ok"}`)); err == nil {
		t.Error("any JSON passed for a schema")
	}
}

func TestNodeURL(t *testing.T) {
	for name, want := range map[string]string{
		"solr_1:8983_solr": "https://solr_1:8983/solr", "[::1]:1_a%2Fb_c": "https://[::1]:1/a/b_c", "h:1_": "https://h:1", "h_solr": "",
	} {
		if got, ok := nodeURL("https", name); ok != (want != "") || ok && got != want {
			t.Errorf("%s gave %q, %v; want %q", name, got, ok, want)
		}
	}
}

// A command such as splitKeyValue takes the names of fields from an event's text.
func TestOnlyNamedOrdersAreObeyed(t *testing.T) {
	for body, want := range map[string]string{
		"a\xff\"":     `,"add":{"doc":{"first":"1"}},"add":{"doc":{"a` + "\uFFFD" + `\"":"1"}}`,
		deleteByID:    `,"add":{"doc":{"first":"1"}},"delete":{"id":"1"}`,
		deleteByQuery: "",
	} {
		s := New(Config{File: morphline.File{Program: func(host morphline.Host) morphline.Step {
			load := NewLoad(host, Locator{}, deleteByID)
			return func(r *morphline.Record) bool {
				name := string(r.Fields[0].Data)
				r.Fields[0] = morphline.Field{Name: "first", Value: morphline.Value{Data: []byte("1")}}
				load.Apply(r)
				r.Fields[0].Name = name
				return load.Apply(r)
			}
		}}}).(*solrSink)
		err := s.run(origin{batch: &sink.Batch{Events: []event.Event{{Body: []byte(body)}}}})
		if got := string(s.collections[0].text); got != want || (err != nil && strings.Contains(err.Error(), body)) != (want == "") {
			t.Errorf("%q made %s, %v; want %s", body, got, err, want)
		}
	}
}
