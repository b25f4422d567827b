package compiler

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestImportRules(t *testing.T) {
	const module = "github.com/flumec/flumec"
	output, err := exec.Command("go", "list", "-e", "-f", `{{.ImportPath}} {{join .Deps " "}}`,
		module+"/compiler/...", module+"/runtime/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	under := func(path string, folders ...string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path+"/", module+"/"+folder+"/") })
	}
	// Every agent links these, so they may bring nothing large.
	core := []string{"runtime/agent", "runtime/value/late", "runtime/channel/memory", "runtime/regex"}
	large := []string{"net/http", "crypto/tls", "regexp"}

	// The compiler may link plain value types, but nothing that runs or connects.
	running := []string{"runtime/agent", "runtime/internal/net/tcp", "runtime/internal/kafka", "runtime/internal/security/kerberos", "runtime/internal/store/journal"}

	for line := range strings.Lines(string(output)) {
		from, deps, _ := strings.Cut(line, " ")
		for _, linked := range strings.Fields(deps) {
			host, _, _ := strings.Cut(linked, "/")
			thirdParty := strings.Contains(host, ".") && !strings.HasPrefix(linked, module)
			switch {
			case under(from, "runtime") && (linked == module || under(linked, "compiler", "cmd", "test")),
				under(from, "compiler") && (under(linked, "cmd", "test") || under(linked, running...)),
				slices.Contains(core, strings.TrimPrefix(from, module+"/")) && (thirdParty || slices.Contains(large, linked)):
				t.Errorf("%s links %s", from, linked)
			}
		}
	}
}
