package gobuild

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// BuildIfChanged is Build, unless the output is what that would write. To tell, it
// keeps a stamp beside the output: a hash of what went in, and one of what came out.
func (m *Module) BuildIfChanged(ctx context.Context, output string, options Options) (built bool, err error) {
	// If Go does not work, no stamp matches, and Build says why.
	toolchain, _ := goTool{dir: os.TempDir()}.command(ctx, append([]string{"env", "GOOS", "GOARCH"}, codeSettings...)...).Output()
	inputs := m.hash(fmt.Sprintln(options.Target, m.Private, string(toolchain)))
	stampPath := filepath.Join(filepath.Dir(output), "."+filepath.Base(output)+".stamp")

	recorded, _ := os.ReadFile(stampPath) // There is none before the first build.
	current, err := stamp(inputs, output)
	if err == nil && current == string(recorded) {
		return false, nil
	}

	if err := m.Build(ctx, output, options); err != nil {
		return false, err
	}
	current, err = stamp(inputs, output)
	if err != nil {
		return true, err
	}
	// With the hash, a password in the file could be guessed.
	return true, os.WriteFile(stampPath, []byte(current), 0o600)
}

func stamp(inputs []byte, output string) (string, error) {
	binary, err := os.ReadFile(output)
	return fmt.Sprintf("%x %x\n", inputs, sha256.Sum256(binary)), err
}
