package compiler

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/flumec/flumec"
	"github.com/flumec/flumec/compiler/internal/emit"
)

var (
	fileSet  = token.NewFileSet()
	exports  = map[string]string{} // the files of export data, by import path
	packages = importer.ForCompiler(fileSet, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
)

// findExports has go compile the packages that no earlier code has imported.
func findExports(t *testing.T, files []*ast.File) {
	t.Helper()
	var paths []string
	for _, file := range files {
		for _, imported := range file.Imports {
			if path, _ := strconv.Unquote(imported.Path.Value); exports[path] == "" {
				paths = append(paths, path)
			}
		}
	}
	if len(paths) == 0 {
		return
	}
	output, err := exec.Command("go", append([]string{"list", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for line := range strings.Lines(string(output)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
}

// typeCheck finds what the Go compiler would, far sooner than a build. It
// returns the string literals of the code.
func typeCheck(t *testing.T, files map[string][]byte) (literals []string) {
	t.Helper()
	var parsed []*ast.File
	for name, text := range files {
		file, err := parser.ParseFile(fileSet, name, text, parser.SkipObjectResolution)
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		parsed = append(parsed, file)
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				text, _ := strconv.Unquote(literal.Value)
				literals = append(literals, text)
			}
		}
	}
	findExports(t, parsed)
	if _, err := (&types.Config{Importer: packages}).Check("main", fileSet, parsed, nil); err != nil {
		t.Fatalf("%v\n%.5000s", err, files["main.go"])
	}
	return literals
}

// everything uses each way in which a plan becomes code.
const everything = `a1.sources = r1 r2 r3
a1.channels = c1 c2 idle
a1.sinks = k1 k2 k3
a1.sinkgroups = g1
a1.configfilters = f1 f2
a1.configfilters.f1.type = env
a1.configfilters.f2.type = external
a1.configfilters.f2.command = ${sys:vault:-cat} ${date:yyyy}
a1.configfilters.f2.charset = GBK
a1.sources.r1.type = seq
a1.sources.r1.totalEvents = ${f1['TOTAL']}
a1.sources.r1.channels = c1 c2
a1.sources.r1.interceptors = i1 i2 i3 i1
a1.sources.r1.interceptors.i1.type = search_replace
a1.sources.r1.interceptors.i1.searchPattern = (?<=a+)(\\w)\\1\\X?
a1.sources.r1.interceptors.i1.replaceString = $1
a1.sources.r1.interceptors.i1.charset = ISO-8859-2
a1.sources.r1.interceptors.i2.type = regex_extractor
a1.sources.r1.interceptors.i2.regex = (\\d+)
a1.sources.r1.interceptors.i2.serializers = s1
a1.sources.r1.interceptors.i2.serializers.s1.name = kind
a1.sources.r1.interceptors.i2.serializers.s1.type = millis
a1.sources.r1.interceptors.i2.serializers.s1.pattern = yyyy
a1.sources.r1.interceptors.i3.type = remove_header
a1.sources.r1.interceptors.i3.fromList = a, ${env:B}
a1.sources.r1.selector.type = multiplexing
a1.sources.r1.selector.header = kind
a1.sources.r1.selector.mapping.1 = c1
a1.sources.r1.selector.optional.2 = c2
a1.sources.r1.selector.default = c1
a1.sources.r2.type = TAILDIR
a1.sources.r2.filegroups = logs
a1.sources.r2.filegroups.logs = ${env:LOGS}/.*
a1.sources.r2.channels = c1 c2
a1.sources.r2.selector.type = load_balancing
a1.sources.r3.type = exec
a1.sources.r3.command = echo ${HOME} ${X:-x}
a1.sources.r3.restart = ${sys:restart:-true}
a1.sources.r3.channels = c1 c2
a1.sources.r3.selector.optional = c2
a1.channels.c1.type = memory
a1.channels.c2.type = file
a1.channels.c2.dataDirs = ${f2[dirs]}
a1.channels.idle.type = memory
a1.sinks.k1.type = file_roll
a1.sinks.k1.sink.directory = out
a1.sinks.k1.sink.rollInterval = 99999999999999
a1.sinks.k1.sink.pathManager = rolltime
a1.sinks.k1.channel = c1
a1.sinks.k2.type = logger
a1.sinks.k2.channel = c1
a1.sinks.k3.type = null
a1.sinks.k3.channel = c2
a1.sinkgroups.g1.sinks = k1 k2
a1.sinkgroups.g1.processor.type = failover
a1.sinkgroups.g1.processor.priority.k1 = ${env:RANK}
`

// A component may have the name of any package, keyword or other identifier.
func TestAwkwardNames(t *testing.T) {
	names := strings.Fields("a e v _ __ 1 1a 日志 - k-1 k_1 K1 type func string nil true len new init main wire time math " +
		"onward otherwise choose if1 header pattern i1SearchPatternPattern datePattern */ \" ` % " + strings.Repeat("x", 100))
	err := fs.WalkDir(flumec.Source, "runtime", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			names = append(names, entry.Name())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))

	// Channels come first in the code, so theirs are the names that could hide another.
	list := strings.Join(names, " ")
	text := fmt.Sprintf("a1.channels = c1 c2 %s\na1.sources.r3.channels = c2 %[1]s\na1.sources.r3.interceptors = %[1]s\n", list)
	for _, name := range names {
		text += fmt.Sprintf("a1.channels.%s.type = memory\na1.sources.r3.interceptors.%[1]s.type = regex_filter\n", name)
	}
	typeCheck(t, generate(t, checkTexts(t, everything, text)))

	for _, name := range []string{"type", "a", "日志", "late", "1"} {
		same := strings.NewReplacer("r1", name, "c1", name, "k1", name, "f1", name, "g1", name, "i1", name, "a1", name)
		typeCheck(t, generate(t, checkTexts(t, same.Replace(everything))))
	}
}

func TestHostileTextStaysText(t *testing.T) {
	const (
		written = "\"+evil()+\"`*/\\nfunc\\u0020evil(){}\\r\\ufeff\\u202e\\u0000%s\\\\x"
		meant   = "\"+evil()+\"`*/\nfunc evil(){}\r\ufeff\u202e\x00%s\\x"
		name    = "\"+evil()+\"`*/%s"
	)
	text := strings.NewReplacer("r1", name, "a1", name).Replace(everything) + strings.ReplaceAll(`
AGENT.sinks.k1.sink.directory = 1`+written+`
AGENT.sinks.k1.sink.pathManager.prefix = ${env:2`+strings.ReplaceAll(written, "{}", "")+`}
AGENT.sources.AGENT.selector.mapping.3`+written+` = c1
AGENT.sources.AGENT.interceptors.i1.searchPattern = (\\Q`+written+`\\E)
`, "AGENT", name)
	report, err := Check([]File{{Name: "x\nfunc evil() {}\n*/.properties", Data: []byte(text)}}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range report.Diagnostics {
		if strings.Contains(d.String(), "\nfunc") {
			t.Errorf("the file's text starts a line of %q", d)
		}
	}
	files := generate(t, report)
	literals := typeCheck(t, files)
	for _, want := range []string{name, "1" + meant, "2" + strings.ReplaceAll(meant, "{}", ""), "3" + meant} {
		if !slices.Contains(literals, want) {
			t.Errorf("no literal is %q", want)
		}
	}
	for file, code := range files {
		if bytes.Contains(code, []byte("\nfunc evil")) || bytes.ContainsAny(code, "\r\u202e") {
			t.Errorf("the text has escaped into %s:\n%s", file, code)
		}
	}
}

// FuzzCheck wants no panic from any file, and code that compiles from one with no error.
func FuzzCheck(f *testing.F) {
	examples, err := filepath.Glob("../examples/*/*.properties")
	if err != nil {
		f.Fatal(err)
	}
	for _, path := range examples {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text), "")
	}
	for _, override := range []string{
		"",
		// A filter whose value never reaches the code.
		"a1.sources.r1.totalEvents = 1\na1.channels.idle.capacity = ${f1[N]}",
		"a1.sources.r1.totalEvents = 1\na1.sources.r3.selector.type = multiplexing\na1.sources.r3.selector.header = ${f1[H]}",
		"a1.sources.r1.totalEvents = 5\na1.sources.r1.selector.default =\na1.sinkgroups.g1.processor.type = load_balance",
	} {
		f.Add(everything, override)
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		report := checkTexts(t, first, second)
		for _, d := range report.Diagnostics {
			if strings.Contains(d.Message+d.Fix, "%!") && !strings.Contains(first+second, "%") {
				t.Errorf("a bad format in %v", d)
			}
		}
		if report.Errors > 0 {
			return
		}
		for _, a := range report.agents {
			for _, options := range []emit.Options{{}, {StateOnly: true}} {
				files, err := emit.Files(a, options)
				if err != nil {
					t.Fatal(err)
				}
				typeCheck(t, files)
			}
		}
	})
}
