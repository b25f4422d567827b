// Package gobuild makes generated files into a Go module, and builds it.
package gobuild

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"github.com/flumec/flumec"
)

const (
	// flumecModule is not published. A generated module has its own copy of the
	// packages that it uses, in the folder runtimeDir.
	flumecModule = "github.com/flumec/flumec"
	runtimeDir   = "flumec"
	pluginDir    = "flumec-plugins"
	// JarDir has the jars of an agent with Java classes.
	JarDir = "flumec-jars"
	// jarNote shows that flumec wrote that folder.
	jarNote = JarDir + "/README"
)

// Module is the files of a self-contained Go module, by slash-separated path.
type Module struct {
	Files map[string][]byte
	// Private keeps the generated code, and all that is built from it, from other users.
	Private bool

	marker string
	// owned is what Write may replace, each with the file whose marker shows that
	// flumec wrote it.
	owned map[string]string
	// origins are pairs of a plug-in's folder here and where it came from.
	origins []string
	// merged is set if the requirements have several sources, and may need mending.
	merged bool
}

func ownMod() (*modfile.File, error) {
	text, err := flumec.Source.ReadFile("go.mod")
	if err != nil {
		return nil, err
	}
	return modfile.Parse("go.mod", text, nil)
}

// requirements is the version of each module.
type requirements map[string]string

func (r requirements) add(mod *modfile.File) {
	for _, need := range mod.Require {
		if !isTestOnly(need) && semver.Compare(need.Mod.Version, r[need.Mod.Path]) > 0 {
			r[need.Mod.Path] = need.Mod.Version
		}
	}
}

// isTestOnly reports whether a requirement's comment says that no agent needs it.
func isTestOnly(need *modfile.Require) bool {
	comments := need.Syntax.Suffix
	return len(comments) > 0 && comments[0].Token == "// test only"
}

// withoutTestOnly returns a go.sum without the lines of such modules, and of those beneath them.
func withoutTestOnly(sums []byte, mod *modfile.File) (kept []byte) {
	for line := range bytes.Lines(sums) {
		path, _, _ := strings.Cut(string(line), " ")
		excludes := func(need *modfile.Require) bool {
			return isTestOnly(need) && strings.HasPrefix(path+"/", need.Mod.Path+"/")
		}
		if !slices.ContainsFunc(mod.Require, excludes) {
			kept = append(kept, line...)
		}
	}
	return kept
}

func (r requirements) String() string {
	if len(r) == 0 {
		return ""
	}
	var text strings.Builder
	for _, path := range slices.Sorted(maps.Keys(r)) {
		fmt.Fprintf(&text, "\t%s %s // indirect\n", path, r[path])
	}
	return "\nrequire (\n" + text.String() + ")\n"
}

// libraries returns what a tree requires, and the checksums. One that imports
// only the standard library requires nothing, so that it builds offline.
func (c *closure) libraries(t *tree) (mod *modfile.File, needs requirements, sums []byte, err error) {
	if needs = (requirements{}); t.plugin != nil {
		mod = t.plugin.mod
	} else if mod, err = ownMod(); err != nil {
		return nil, nil, nil, err
	}
	if len(t.libraries) > 0 {
		needs.add(mod)
		for _, other := range c.trees {
			delete(needs, other.path)
		}
		if sums, err = fs.ReadFile(t.fsys, "go.sum"); errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%s imports %s, and has no go.sum; run go mod tidy there", t.path, t.libraries[0])
		}
	}
	return mod, needs, withoutTestOnly(sums, mod), err
}

// NewModule returns a module of the generated files, and of the packages of the
// runtime and of plug-ins that they import. Its go.mod begins with a comment of marker.
func NewModule(name, marker string, generated map[string][]byte, plugins []*Plugin) (*Module, error) {
	c := newClosure(plugins, runtimeDir, pluginDir)
	if err := c.addFiles(generated); err != nil {
		return nil, err
	}
	m := &Module{Files: c.copies, marker: marker, owned: map[string]string{
		runtimeDir: runtimeDir + "/go.mod", "go.mod": "go.mod", "go.sum": "go.mod", "vendor": "go.mod", pluginDir: "go.mod", "patterns.go": "patterns.go",
		"shape.go": "shape.go",
	}}
	m.add(generated)

	var (
		goVersion, local string
		all              = requirements{}
		sums             []string
	)
	for _, t := range slices.DeleteFunc(slices.Clone(c.trees), func(t *tree) bool { return !t.used }) {
		mod, needs, sum, err := c.libraries(t)
		if err != nil {
			return nil, err
		}
		version := "v" + flumec.Version
		if t.plugin == nil {
			goVersion = mod.Go.Version
		} else {
			version, m.merged = anyVersion(t.path), m.merged || len(needs) > 0
			m.origins = append(m.origins, filepath.FromSlash(t.folder+"/"), filepath.Clean(t.plugin.root)+string(filepath.Separator))
		}
		for path, version := range needs {
			all[path] = slices.MaxFunc([]string{all[path], version}, semver.Compare)
		}
		sums = append(sums, slices.Collect(strings.Lines(string(sum)))...)
		local += fmt.Sprintf("\nrequire %s %s\n\nreplace %[1]s => ./%[3]s\n", t.path, version, t.folder)
		m.Files[t.folder+"/go.mod"] = fmt.Appendf(nil, "// %s\n\nmodule %s\n\ngo %s\n%s", marker, t.path, goVersion, needs)
	}
	m.Files["go.mod"] = fmt.Appendf(nil, "// %s\n\nmodule %s\n\ngo %s\n%s%s", marker, name, goVersion, local, all)
	if slices.Sort(sums); len(sums) > 0 {
		m.Files["go.sum"] = []byte(strings.Join(slices.Compact(sums), ""))
	}
	return m, nil
}

// anyVersion returns a version that suits a module's path, for one that is replaced.
func anyVersion(path string) string {
	if major := path[strings.LastIndex(path, "/")+1:]; semver.IsValid(major) && semver.Major(major) == major {
		return major + ".0.0"
	}
	return "v0.0.0"
}

// add adds generated files. Each Go file begins with the marker, and the others are jars.
func (m *Module) add(generated map[string][]byte) {
	m.owned[JarDir] = jarNote
	for name, text := range generated {
		m.Files[name] = text
		if strings.HasPrefix(name, JarDir+"/") {
			m.Files[jarNote] = fmt.Appendf(nil, "// %s\n\nThese are the jars of the agent's Java classes.\n", m.marker)
		} else {
			m.owned[name] = name
		}
	}
}

// Write puts the module in a folder, in place of an earlier one. It refuses to
// replace anything that flumec did not write.
func (m *Module) Write(dir string) error {
	names := slices.Sorted(maps.Keys(m.owned))
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if !m.wrote(filepath.Join(dir, m.owned[name])) {
			return fmt.Errorf("%s is in the way, and flumec did not write it; choose another folder", filepath.Join(dir, name))
		}
	}
	for _, name := range names {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	for name, text := range m.Files {
		mode := fs.FileMode(0o666)
		if generated := m.owned[name] == name && strings.HasSuffix(name, ".go"); generated && m.Private {
			mode = 0o600
		}
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, text, mode)); err != nil {
			return err
		}
	}
	return nil
}

func (m *Module) wrote(path string) bool {
	text, _ := os.ReadFile(path) // One that cannot be read is not ours to delete.
	return bytes.HasPrefix(text, []byte("// "+m.marker))
}
