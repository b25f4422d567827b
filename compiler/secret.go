package compiler

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/props"
	"github.com/flumec/flumec/compiler/internal/spec"
)

// mustBePrivate reports whether an output at a path would show a secret to users who
// cannot read it now. The path is empty if it is not known.
func (p *Program) mustBePrivate(output string) bool {
	inFiles := false
	for c := range p.agent.Components() {
		for s := range c.All() {
			// A morphline is in a file of its own, which the plan does not name.
			if m, ok := plan.As[plan.Morphline](s); ok && props.SecretsIn(m.Destination) != nil {
				return true
			}
			inFiles = inFiles || holdsSecret(s) && p.agent.Shape == nil
		}
	}
	if !inFiles {
		return false
	}
	// A ${key} may have brought the secret from any of the files.
	checked := map[string]bool{}
	for _, e := range p.entries {
		name := e.KeySpan.File.Name
		if !checked[name] && !isPublic(name, output) {
			return true
		}
		checked[name] = true
	}
	return false
}

func holdsSecret(s *plan.Setting) bool {
	if !s.Given {
		return false
	}
	// Nobody can tell which arguments of a command are secret.
	if s.Field.Has(spec.Command) {
		return true
	}
	if s.Field.Has(spec.Secret) || props.IsSecretKey(s.Key) {
		return !isOnlyLate(s.Text)
	}
	// Once a ${key} has been replaced, the text no longer shows whose value it was.
	return props.SecretsIn(s.Text.String()) != nil || copiesSecret(s)
}

// isOnlyLate reports whether a text is one late value with no fallback.
func isOnlyLate(text plan.Text) bool {
	return len(text) == 1 && text[0].Late != nil && len(text[0].Late.Fallback) == 0
}

// copiesSecret reports whether a setting has a ${key} whose name says that it is a secret.
func copiesSecret(s *plan.Setting) bool {
	for _, reference := range strings.Split(s.Span.Text(), "${")[1:] {
		key, _, _ := strings.Cut(reference, "}")
		if props.IsSecretKey(key) && !strings.Contains(s.Text.String(), "${"+key+"}") {
			return true
		}
	}
	return false
}

// isPublic reports whether all who could reach the output can read a file. A name that
// is no file, such as a URL, is not public.
func isPublic(name, output string) bool {
	const othersRead, othersEnter fs.FileMode = 0o044, 0o011
	path, err := realPath(name)
	if err != nil || !allows(path, othersRead) {
		return false
	}
	if output != "" {
		output, _ = filepath.Abs(output) // If this fails, no folder is shared.
	}
	for folder := filepath.Dir(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		shared := strings.HasPrefix(output+string(filepath.Separator), folder+string(filepath.Separator))
		if !shared && !allows(folder, othersEnter) {
			return false
		}
	}
	return true
}

func realPath(name string) (string, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func allows(path string, bits fs.FileMode) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&bits == bits
}
