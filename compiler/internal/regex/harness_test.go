package regex

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/regex/probe"
)

// A trial is a pattern and the inputs to try it on.
type trial struct {
	pattern string
	inputs  []string
}

func mustParse(t testing.TB, text string) *Pattern {
	t.Helper()
	p, err := Parse(text)
	if err != nil {
		t.Fatalf("Parse(%q): %v", text, err)
	}
	return p
}

func interpreted(p *Pattern) probe.Set {
	return probe.Set{Find: p.Interpret(Find), Whole: p.Interpret(Whole), Search: p.Interpret(Search)}
}

// build generates all the patterns into one program, vets it and builds it. The
// program appears, through an overlay, in a folder that can import probe.
func build(t *testing.T, trials []trial) (program string) {
	t.Helper()
	const probePath = "github.com/flumec/flumec/compiler/internal/regex/probe"
	f := jen.NewFile("main")
	var sets []jen.Code
	for i, tr := range trials {
		p := mustParse(t, tr.pattern)
		sets = append(sets, jen.Line().Values(jen.Dict{
			id("Find"):   p.Generate(f, fmt.Sprint("find", i), Find),
			id("Whole"):  p.Generate(f, fmt.Sprint("whole", i), Whole),
			id("Search"): p.Generate(f, fmt.Sprint("search", i), Search),
		}))
	}
	f.Func().Id("main").Params().Block(jen.Qual(probePath, "Main").Call(jen.Index().Qual(probePath, "Set").Values(sets...)))

	dir := t.TempDir()
	source, overlay, program := filepath.Join(dir, "main.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "probe.exe")
	if err := f.Save(source); err != nil {
		t.Fatalf("%.2000v", err)
	}
	virtual, err := filepath.Abs(filepath.Join("testdata", "main.go"))
	if err != nil {
		t.Fatal(err)
	}
	mapping, err := json.Marshal(map[string]map[string]string{"Replace": {virtual: source}})
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(overlay, mapping, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"build", "-o", program, "-gcflags=-N -l", "-ldflags=-s"}, {"vet"}} {
		if out, err := exec.Command("go", append(args, "-overlay", overlay, virtual)...).CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%.4000s", args[0], err, out)
		}
	}
	return program
}

// ask gives the trials to the probe or the oracle, and returns an answer for each input.
func ask(t *testing.T, trials []trial, command ...string) (answers [][]string) {
	t.Helper()
	var in, stderr strings.Builder
	for _, tr := range trials {
		in.WriteString(hex.EncodeToString([]byte(tr.pattern)))
		for _, s := range tr.inputs {
			in.WriteString("," + hex.EncodeToString([]byte(s)))
		}
		in.WriteByte('\n')
	}
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(in.String()), &stderr
	out, err := cmd.Output()
	for line := range strings.Lines(string(out)) {
		answers = append(answers, strings.Split(strings.TrimRight(line, "\r\n"), ","))
	}
	if err != nil || len(answers) != len(trials) {
		t.Fatalf("%s stopped at %q: %v\n%.3000s", command[0], trials[min(len(answers), len(trials)-1)].pattern, err, stderr.String())
	}
	return answers
}
