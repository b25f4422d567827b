//go:build integration && linux

package scan

import (
	"os"
	"os/exec"
	"testing"
)

// TestOtherProcessors runs this package's quick tests under Debian's qemu-user.
func TestOtherProcessors(t *testing.T) {
	for _, processor := range []struct{ name, arch, emulator, tests string }{
		{"NEON", "arm64", "qemu-aarch64", "."},
		// Here each kernel only has to find its way to its twin.
		{"amd64 without AVX2", "amd64", "qemu-x86_64 -cpu Nehalem", "TestRandomTexts"},
	} {
		t.Run(processor.name, func(t *testing.T) {
			t.Parallel()
			cmd := exec.CommandContext(t.Context(), "go", "test", "-count=1", "-vet=asmdecl", "-exec", processor.emulator, "-run", processor.tests, ".")
			cmd.Env = append(os.Environ(), "GOARCH="+processor.arch, "GOAMD64=v1", "CGO_ENABLED=0")
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
		})
	}
}
