package compiler

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const modulePath = "github.com/flumec/flumec"

// importRule forbids packages to link others, directly or not. A name that ends in
// a slash covers a folder and all that is beneath it.
type importRule struct {
	why       string
	from      []string
	forbidden func(linked string) bool
}

func covers(names []string, path string) bool {
	path = strings.TrimPrefix(path, modulePath+"/")
	return slices.ContainsFunc(names, func(name string) bool {
		return path == name || strings.HasSuffix(name, "/") && strings.HasPrefix(path+"/", name)
	})
}

func anyOf(names ...string) func(string) bool {
	return func(linked string) bool { return covers(names, linked) }
}

func isThirdParty(path string) bool {
	host, _, _ := strings.Cut(path, "/")
	return strings.Contains(host, ".") && !strings.HasPrefix(path, modulePath)
}

var importRules = []importRule{
	{
		why:       "an agent is built from the runtime alone",
		from:      []string{"runtime/"},
		forbidden: anyOf(modulePath, "compiler/", "cmd/", "test/", "internal/harness", "internal/certs"),
	},
	{
		why:  "the compiler may link plain value types, but nothing that runs or connects",
		from: []string{"compiler/"},
		forbidden: anyOf("cmd/", "test/", "runtime/agent/", "runtime/internal/net/tcp", "runtime/internal/kafka/",
			"runtime/internal/hadoop/dfs", "runtime/internal/security/kerberos", "runtime/internal/store/journal"),
	},
	{
		why:  "every agent links these, so they may bring nothing large",
		from: []string{"runtime/agent", "runtime/value/late", "runtime/channel/memory", "runtime/regex"},
		forbidden: func(linked string) bool {
			return isThirdParty(linked) || covers([]string{"net/http", "crypto/tls", "regexp", "runtime/feature/"}, linked)
		},
	},
	{
		why: "only generated code and tests wire components to an agent",
		from: []string{
			"runtime/event", "runtime/component", "runtime/source/", "runtime/channel/", "runtime/sink/", "runtime/interceptor/",
			"runtime/selector/", "runtime/processor/", "runtime/serializer/", "runtime/deserializer/", "runtime/handler/",
			"runtime/value/", "runtime/internal/store/", "runtime/internal/wire/", "runtime/internal/budget/",
		},
		forbidden: anyOf("runtime/agent"),
	},
}

func TestImportRules(t *testing.T) {
	output, err := exec.Command("go", "list", "-e", "-f", `{{.ImportPath}} {{join .Deps " "}}`,
		modulePath+"/compiler/...", modulePath+"/runtime/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	dependencies := map[string][]string{}
	for line := range strings.Lines(string(output)) {
		paths := strings.Fields(line)
		dependencies[paths[0]] = paths[1:]
	}
	for _, rule := range importRules {
		for _, name := range rule.from {
			matched := false
			for from, linked := range dependencies {
				if !covers([]string{name}, from) {
					continue
				}
				matched = true
				if i := slices.IndexFunc(linked, rule.forbidden); i >= 0 {
					t.Errorf("%s links %s: %s", from, linked[i], rule.why)
				}
			}
			if !matched {
				t.Errorf("a rule names %s, which is no package", name)
			}
		}
	}
}
