package flumec_test

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite api.txt")

const module = "github.com/flumec/flumec/"

// promised has the names of each package, where none means all.
var promised = map[string][]string{
	"compiler":             nil,
	"runtime/agenttest":    nil,
	"runtime/charset":      {"Charset", "Policy"},
	"runtime/client":       nil,
	"runtime/component":    nil,
	"runtime/datetime":     {"Formatter", "Parser"},
	"runtime/deserializer": nil,
	"runtime/embedded":     {"Agent", "ErrStopped", "Event", "Options"},
	"runtime/escape":       {"Expander", "Options", "Template"},
	"runtime/event":        nil,
	"runtime/handler":      nil,
	"runtime/interceptor":  nil,
	"runtime/regex":        {"ErrTooComplex", "Matcher", "ReplaceAll", "Replacement", "Searcher"},
	"runtime/selector":     nil,
	"runtime/serializer":   nil,
	"runtime/sink":         nil,
	"runtime/source":       nil,
}

// plumbing is exported for the agent and for generated code, and is not promised.
var plumbing = map[string][]string{
	"runtime/agenttest":    {"Metric"},
	"runtime/component":    {"Env.Metrics", "Env.Milestone", "Env.Trouble", "Metric", "Rejecter", "SetAside"},
	"runtime/deserializer": {"Guard"},
	"runtime/escape": {
		"Expander.Header", "Expander.Host", "Expander.Late", "Expander.Millis", "Expander.Seconds", "Expander.Time",
		"Template.Late", "Template.Rest", "Template.Timed", "Template.Times",
	},
	"runtime/event":      {"Batch.Charge", "Batch.Footprint", "Batch.Provenance", "Provenance", "Run", "Draft.Discard", "Draft.Parsed", "Draft.ResetHeaders", "Draft.Steps", "Draft.Unusual", "Pool"},
	"runtime/serializer": {"Fetcher", "Guard", "Remote"},
	"runtime/source":     {"AllOfIt", "Claim", "Claimer"},
	"runtime/sink":       {"Batch.Uniform", "Batch.Origins", "Commits", "Committer", "Env.Commits", "Origin", "OriginUser", "ErrBusy", "ErrWantsMore", "Env.Metrics", "Env.Milestone", "Env.Trouble"},
}

// isPlumbing looks at a line such as "method Batch.Charge(...)".
func isPlumbing(folder, line string) bool {
	name := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '(' })[1]
	owner, _, _ := strings.Cut(name, ".")
	return slices.Contains(plumbing[folder], name) || slices.Contains(plumbing[folder], owner)
}

func TestAPIIsAsRecorded(t *testing.T) {
	var now []string
	for _, folder := range slices.Sorted(maps.Keys(promised)) {
		pkg := load(t, module+folder)
		names := promised[folder]
		if names == nil {
			names = slices.DeleteFunc(pkg.Scope().Names(), func(name string) bool { return !token.IsExported(name) })
		}
		for _, name := range names {
			for _, line := range describe(pkg.Scope().Lookup(name)) {
				if !isPlumbing(folder, line) {
					now = append(now, folder+": "+line+"\n")
				}
			}
		}
	}
	if *update {
		if err := os.WriteFile("api.txt", []byte(strings.Join(now, "")), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile("api.txt")
	if err != nil {
		t.Fatal(err)
	}
	recorded := slices.Collect(strings.Lines(string(text)))
	for _, line := range recorded {
		if !slices.Contains(now, line) {
			t.Errorf("promised, and gone: %s", line)
		}
	}
	for _, line := range now {
		if !slices.Contains(recorded, line) {
			t.Errorf("new, so run `make api`: %s", line)
		}
	}
}

func load(t *testing.T, path string) *types.Package {
	t.Helper()
	file, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path).Output()
	if err != nil {
		t.Fatalf("compiling %s: %v", path, err)
	}
	open := func(string) (io.ReadCloser, error) { return os.Open(strings.TrimSpace(string(file))) }
	pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(path)
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}

// describe gives a struct's fields a line each, since one may be added. An
// interface has one line, since a new method would break those who implement it.
func describe(object types.Object) (lines []string) {
	qualify := func(p *types.Package) string {
		if p == object.Pkg() {
			return ""
		}
		return p.Name()
	}
	if _, isType := object.(*types.TypeName); !isType || types.IsInterface(object.Type()) {
		return []string{types.ObjectString(object, qualify)}
	}
	if s, ok := object.Type().Underlying().(*types.Struct); ok {
		lines = append(lines, "type "+object.Name()+" struct")
		for field := range s.Fields() {
			if field.Exported() {
				lines = append(lines, fmt.Sprintf("field %s.%s %s", object.Name(), field.Name(), types.TypeString(field.Type(), qualify)))
			}
		}
	} else {
		lines = append(lines, types.ObjectString(object, qualify))
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		if method.Obj().Exported() {
			signature := strings.TrimPrefix(types.TypeString(method.Type(), qualify), "func")
			lines = append(lines, fmt.Sprintf("method %s.%s%s", object.Name(), method.Obj().Name(), signature))
		}
	}
	return lines
}
