package gobuild

import (
	"strings"
	"testing"
)

func TestAModuleNamesNoLibraryThatOnlyTestsUse(t *testing.T) {
	main := []byte("package main\n\nimport _ \"" + flumecModule + "/runtime/sink/kafka\"\n")
	m, err := NewModule("agent", "generated", map[string][]byte{"main.go": main}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"go.mod", "go.sum", runtimeDir + "/go.mod"} {
		if text := string(m.Files[name]); !strings.Contains(text, "kafka-go") || strings.Contains(text, "franz-go") {
			t.Errorf("%s should name kafka-go, and not franz-go", name)
		}
	}
}
