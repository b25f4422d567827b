package spec

import (
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
)

// load reads a plug-in whose Config has these directives and fields. A ' stands for a back quote.
func load(directives, fields, rest string) (*Component, error) {
	source := "package p\n\n// Config describes a test.\n//\n" + directives + "\ntype Config struct {\n" + fields + "\n}\n" + rest
	catalog, err := NewCatalog(fstest.MapFS{})
	if err != nil {
		return nil, err
	}
	files := fstest.MapFS{"config.go": {Data: []byte(strings.ReplaceAll(source, "'", "`"))}}
	if err := catalog.Add("example.com/p", "p", files); err != nil {
		return nil, err
	}
	component := catalog.Components[0]
	_, err = component.Config()
	return component, err
}

func TestMistakesAreErrors(t *testing.T) {
	const source = "//flumec:component source\n"
	const port = `Port int 'key:"port"'`
	for _, c := range []struct{ directives, fields, rest, want string }{
		{source, `Key string 'key:"k" flag:"secret"'`, "", `unknown tag "flag"; did you mean "flags"?`},
		{source, `Key string 'key:"k" flags:"secrets"'`, "", `unknown flag "secrets"; did you mean "secret"?`},
		{source, `Key string 'key:"k",flags:"secret"'`, "", "cannot read the tags"},
		{source, `Key string 'key:"k" flags: "secret"'`, "", "cannot read the tags"},
		{source, `Key string 'key:"k" flags:"required" flags:"secret"'`, "", "flags is there twice"},
		{source, `Key string 'key:"k" default:"\d"'`, "", "write each backslash twice"},
		{source, `key string 'key:"k"'`, "", "capital letter"},
		{source, `Login Login`, `type Login struct { Key string 'key:"k" flag:"secret"' }`, `unknown tag "flag"`},
		{source, port + "\n" + `Key string 'key:"k" when:"Prot"'`, "", `did you mean "Port"?`},
		{source + "//flumec:listen tcp Port\n", port, "", `unknown directive "listen"; did you mean "listens"?`},
		{source + "// flumec:rereads\n", port, "", "with no space"},
		{source + "//flumec: rereads\n", port, "", "with no space"},
		{source + "//flumec:listens sctp Port\n", port, "", "write //flumec:listens tcp|udp"},
		{source + "//flumec:listens tcp Prt\n", port, "", `unknown field "Prt"; did you mean "Port"?`},
		{source + "//flumec:listens tcp Port Port\n", port, "", "type does not fit"},
		{source + "//flumec:loses if Port -- all\n", port, "", "write //flumec:loses"},
		{source + "//flumec:rereads if On=ture\n", `On bool 'key:"on"'`, "", `did you mean "true"?`},
		{source + "//flumec:local\n", port, "", "only a sink"},
		{source, "//flumec:rereads\n" + port, "", "config.go:7:1: directives belong in the doc comment"},
	} {
		_, err := load(strings.TrimSpace(c.directives), c.fields, c.rest)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s%s: got %v, want %q", c.directives, c.fields, err, c.want)
		}
	}
}

func TestTraitsAreRead(t *testing.T) {
	component, err := load(
		"//flumec:listens udp Port\n//flumec:component source\n//flumec:rereads\n//flumec:loses if Safety.Sync=false -- the latest events",
		`Port int 'key:"port" json:"port"'`+"\nSafety Safety\n"+`Clock func() 'json:"-"'`,
		`type Safety struct { Sync bool 'key:"sync"' }`)
	if err != nil {
		t.Fatal(err)
	}
	want := Traits{
		Rereads:        []Condition{{}},
		Listeners:      []Listener{{Protocol: "udp", Port: "Port"}},
		Losses:         []Loss{{If: Condition{Field: "Safety.Sync", Value: "false"}, How: "the latest events"}},
		DeclaresLosses: true,
	}
	if !reflect.DeepEqual(component.Traits, want) {
		t.Errorf("got %+v, want %+v", component.Traits, want)
	}
}
