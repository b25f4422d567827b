package emit

import (
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/spec"
)

const maxNameLength = 40

// The runtime packages that code may mention without a component naming them.
var supportPackages = []string{
	"agent", "event", "value/late", "value/zone", "source", "regex", "datetime", "regex/fallback", "escape", "charset", "channel/memory",
	"serializer", "deserializer", "agent/monitor", "embedded", "agent/trial", "feature/java/javahttp",
	"charset/singlebyte", "charset/chinese", "charset/big5", "charset/japanese", "charset/korean",
}

// names hands out the identifiers of the generated package.
type names struct {
	file     *jen.File
	taken    map[string]bool
	imports  map[string]bool
	families []string // Each is the start of several identifiers.
}

// newNames names every package that the code may import, so that no variable hides one.
func newNames(file *jen.File, a *plan.Agent) *names {
	n := &names{file: file, taken: map[string]bool{}, imports: map[string]bool{}}
	for _, name := range []string{"a", "e", "t", "main", "wire", "init", "jvm", "flumecJars", "embed", "time", "math", "bytes", "utf8"} {
		n.taken[name] = true
	}
	if a.Shape != nil {
		n.taken["file"] = true
		n.taken["builtShape"] = true
		n.importAs(hostFilePackage, "hostfile")
	}
	for _, folder := range supportPackages {
		n.importAs(spec.Runtime+folder, path.Base(folder))
	}
	for c := range a.Components() {
		n.importAs(c.Spec.Path, c.Spec.PackageName)
		for s := range c.All() {
			if nested, ok := plan.As[*plan.Component](s); ok {
				n.importAs(nested.Spec.Path, nested.Spec.PackageName)
			}
			if inner := s.Field.Struct; inner != nil {
				n.importAs(inner.Path, inner.Package)
			}
			if named := s.Field.Named; named != nil {
				n.importAs(named.Path, named.Package)
			}
		}
	}
	return n
}

func (n *names) importAs(importPath, name string) {
	if n.imports[importPath] {
		return
	}
	n.imports[importPath] = true
	// On a clash, the folder above tells the two apart: kafka and kafkasink.
	if local := n.claim(name, strings.ToLower(identifier(name+" "+path.Base(path.Dir(importPath))))); local == name {
		n.file.ImportName(importPath, name)
	} else {
		n.file.ImportAlias(importPath, local)
	}
}

// variable returns a new identifier like name, with more words after it on a clash.
func (n *names) variable(name, more string) string {
	return n.claim(identifier(name), identifier(name+" "+more), identifier(more+" "+name))
}

// family returns a new identifier that may be followed by anything.
func (n *names) family(words string) string {
	base := identifier(words)
	if !strings.HasSuffix(base, "Pattern") && !strings.HasSuffix(base, "Regex") {
		base = identifier(words + " pattern")
	}
	if !token.IsIdentifier(base) {
		base = "pattern"
	}
	for i := 0; ; i++ {
		name := base
		if i > 0 {
			name = "p" + strconv.Itoa(i) + strings.ToUpper(base[:1]) + base[1:]
		}
		clash := !n.free(name) || slices.ContainsFunc(n.families, func(f string) bool { return strings.HasPrefix(f, name) })
		for other := range n.taken {
			clash = clash || strings.HasPrefix(other, name)
		}
		if !clash {
			n.families = append(n.families, name)
			return name
		}
	}
}

// claim takes the first free candidate, or else one with a number.
func (n *names) claim(candidates ...string) string {
	i := slices.IndexFunc(candidates, n.free)
	for number := 2; i < 0; number++ {
		numbered := []string{candidates[0] + "_" + strconv.Itoa(number), "v" + strconv.Itoa(number)}
		if at := slices.IndexFunc(numbered, n.free); at >= 0 {
			candidates, i = numbered, at
		}
	}
	n.taken[candidates[i]] = true
	return candidates[i]
}

func (n *names) free(name string) bool {
	return token.IsIdentifier(name) && name != "_" && types.Universe.Lookup(name) == nil && !n.taken[name] &&
		!slices.ContainsFunc(n.families, func(f string) bool { return strings.HasPrefix(name, f) })
}

// identifier joins the ASCII letters and digits of text in camel case. The
// result may be empty, or begin with a digit.
func identifier(text string) string {
	var name strings.Builder
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}) {
		first := strings.ToUpper(word[:1])
		if name.Len() == 0 {
			first = strings.ToLower(first)
		}
		name.WriteString(first + word[1:])
	}
	return name.String()[:min(name.Len(), maxNameLength)]
}
