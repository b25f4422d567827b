package compiler

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flumec/flumec/compiler/internal/check"
	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/emit"
	"github.com/flumec/flumec/compiler/internal/explain"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/props"
	"github.com/flumec/flumec/compiler/internal/resolve"
	"github.com/flumec/flumec/runtime/charset"
)

func settingsOf(a *plan.Agent) (copies []plan.Setting) {
	for c := range a.Components() {
		for s := range c.All() {
			copies = append(copies, *s)
		}
	}
	return copies
}

// The inputs are the files of every script, each on top of the scripts' base.
func TestNothingAfterResolveChangesThePlan(t *testing.T) {
	const testdata = "../test/e2e/testdata/"
	base, err := os.ReadFile(testdata + "base.properties")
	if err != nil {
		t.Fatal(err)
	}
	scripts, _ := filepath.Glob(testdata + "*/*.txtar")
	options := resolve.Options{Catalog: mustCatalog(t), FlumeVersion: "1.11"}
	agents := 0
	for _, script := range scripts {
		archive, err := txtar.ParseFile(script)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			if !strings.HasSuffix(file.Name, ".properties") {
				continue
			}
			var log diag.Log
			entries := props.Parse("base", 0, base, charset.Charset{}, &log)
			entries = append(entries, props.Parse(file.Name, 1, file.Data, charset.Charset{}, &log)...)
			for _, a := range resolve.Resolve(entries, options, &log) {
				agents++
				before := settingsOf(a)
				check.Agent(a, &log)
				if newReport(log.Sorted(nil), nil).Errors == 0 {
					explain.Describe(a, entries)
					if _, err := emit.Files(a, emit.Options{}); err != nil {
						t.Fatal(err)
					}
				}
				if !reflect.DeepEqual(before, settingsOf(a)) {
					t.Errorf("%s: the plan of %s has changed", script, file.Name)
				}
			}
		}
	}
	if agents == 0 {
		t.Fatal("no script has an agent")
	}
}
