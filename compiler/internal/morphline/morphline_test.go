package morphline

import (
	"fmt"
	"go/format"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/diag"
)

// compile returns the code of etc/m.conf, or its diagnostics.
func compile(t *testing.T, text string) (code, problems string) {
	disk := fstest.MapFS{
		"etc/m.conf":      {Data: []byte(text)},
		"etc/grok/first":  {Data: []byte("\ufeff# note\r\nWORD \\w+\r\nBAD (a\r\nLOOP a%{LOOP}\r\n")},
		"etc/grok/second": {Data: []byte("PAIR %{WORD:key}=%{WORD:value}")},
	}
	var log diag.Log
	p := Compile(Request{
		Files: Files{
			ReadFile: func(path string) ([]byte, error) { return fs.ReadFile(disk, strings.TrimPrefix(path, "/")) },
			ReadDir:  func(path string) ([]fs.DirEntry, error) { return fs.ReadDir(disk, strings.TrimPrefix(path, "/")) },
		},
		Path: Setting{Text: "/opt/flume/m.conf", Span: diag.Span{File: diag.NewFile("etc/a.properties", "", 0)}},
	}, &log)
	for _, d := range log.Sorted(nil) {
		problems += fmt.Sprintf("%s: %s (%s)\n", d.Span, d.Text, d.Hint)
	}
	if p == nil {
		if problems == "" {
			t.Fatalf("%q failed without a word", text)
		}
		return "", problems
	}
	f := jen.NewFile("main")
	p.Generate(f, "m")
	var out strings.Builder
	if err := f.Render(&out); err != nil {
		t.Fatal(err)
	}
	if _, err := format.Source([]byte(out.String())); err != nil {
		t.Fatal(err)
	}
	return out.String(), problems
}

func of(commands string) string { return "morphlines : [{ commands : [\n" + commands + "\n]}]\n" }

// doubling defines v0 to v40, each from two uses of the one before.
func doubling(first, format string) string {
	text := "v0 = " + first + "\n"
	for i := range 40 {
		text += fmt.Sprintf("v%d = "+format+"\n", i+1, fmt.Sprintf("${v%d}", i))
	}
	return text
}

var mistakes = [][2]string{
	{of(`{ java { code : "return true;" } }`), `m.conf:2:3: the morphline command "java" is not supported`},
	{of(`{ readline {} }`), `did you mean "readLine"?`},
	{of(`{ readLine { charSet : UTF-8 } }`), `m.conf:2:14: readLine has no parameter "charSet" (did you mean "charset"?)`},
	{of(`{ readLine {}, toString {} }`), `m.conf:2:1: a command is an object with one key`},
	{of(`{ toString { trim : maybe } }`), "2:3: toString needs the parameter field ()\netc/m.conf:2:21: trim must be true or false"},
	{of(`{ tryRules.rules : [ { command : [] } ] }`), `a rule has no parameter "command", so it is not used (did you mean "commands"?)`},
	{of(`{ toString : [] }`), `2:14: toString needs an object in { }, not a list`},
	{of(`{ grok { dictionaryFiles : [/opt/grok], expressions.m : "%{BAD}" } }`), `etc/grok/first:3:1: this is not a valid regular expression`},
	{of(`{ grok { dictionaryFiles : [grok], expressions.m : "%{LOOP}" } }`), `etc/grok/first:4:1: LOOP is defined by itself`},
	{of(`{ grok { dictionaryFiles : [grok], expressions.m : "%{WROD}" } }`), `2:52: no dictionary of this command defines WROD (did you mean "WORD"?)`},
	{of(`{ grok { dictionaryFiles : [/opt/none] } }`), `2:29: cannot read the dictionary: file does not exist, as /opt/none or as etc/none`},
	{of("{ grok { expressions.m : \"%{B}\", dictionaryString : \"\"\"A a\n  B (\"\"\" } }"), `m.conf:3:3: this is not a valid`},
	{of(`{ grok { expressions.m : "\d" } }`), `2:28: \d is not an escape`},
	{of(`{ findReplace { field : f, pattern : a, isRegex : true, replacement : "$1" } }`), `2:71: replacement:`},
	{of(`{ split { inputField : f, separator : "" } }`), `either outputField or outputFields`},
	{of(`{ convertTimestamp { inputFormats : [qq], outputTimezone : Mars } }`), `2:60: unknown time zone "Mars"`},
	{of(`{ removeFields { blacklist : [message] } }`), `write "literal:message"`},
	{of(`{ setValues { a : @{b} } }`), `2:19: expected a value, not "@"`},
	{of(`{ setValues { a : "@{b" } }`), `has no } to close it`},
	{of(`{ setValues { a : ${HOME} } }`), `2:19: nothing sets HOME`},
	{of(`{ setValues { a : ${?HOME} } }`), `2:19: nothing sets this`},
	{"a = ${b}\nb = ${a}\n" + of("${a}"), `depends on itself`},
	{"a { b : ${a} }\n" + of("${a}"), `contains itself`},
	{"morphlines : [ {", `1:16: this has no } to close it`},
	{`include "m"`, `more than 50 includes`},
	{`include url("http://conf.example/m.conf")`, `only a file can be included`},
	{"", `has no morphline`},
	{"m\x00o\x00", `UTF-16`},
	{"a = " + strings.Repeat("[", 500_000), `nested more than 100 deep`},
	{doubling("x", "%[2]s%[2]s") + of("${v40}"), `too large`},
	{doubling("{ dropRecord {} }", "{ if.conditions : [%[2]s, %[2]s] }") + of("${v25}"), `more than 20000 commands`},
	{doubling("{ a : 1 }", "{ a : %[2]s, b : %[2]s }") + of("{ setValues : ${v40} }"), `more than 20000 commands`},
}

func TestMistakes(t *testing.T) {
	for _, c := range mistakes {
		if _, got := compile(t, c[0]); !strings.Contains(got, c[1]) {
			t.Errorf("%.200s\ngot  %swant %s", c[0], got, c[1])
		}
	}
}

func TestAFileAsWindowsSavesIt(t *testing.T) {
	text := of("// A note\n{ grok { dictionaryFiles : [grok], expressions.m : \"%{PAIR}\" } }\n{ setValues { a : \"\"\"x\ny\"\"\", b : c d \n} }")
	want, _ := compile(t, text)
	if got, problems := compile(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")); got != want || problems != "" {
		t.Errorf("%s\ngot\n%s\nwant\n%s", problems, got, want)
	}
}

// FuzzCompile checks that any text is refused with a reason, or becomes Go.
func FuzzCompile(f *testing.F) {
	for _, c := range mistakes {
		if len(c[0]) < 200 {
			f.Add(c[0])
		}
	}
	f.Fuzz(func(t *testing.T, text string) { compile(t, text) })
}
