package hostfile

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/net/handover"
	"github.com/flumec/flumec/runtime/value/late"
	"github.com/flumec/flumec/runtime/value/properties"
	"github.com/flumec/flumec/runtime/value/setting"
	"github.com/flumec/flumec/runtime/value/shape"
)

// File is a host's configuration, from one or more files.
type File struct {
	shape     shape.Shape
	plain     map[string]*shape.Plain // by each spelling
	entries   map[string]entry        // by whole key
	sums      map[string][sha256.Size]byte
	agentName string

	agent   *agent.Agent
	filters map[string]late.Filter
}

type entry struct {
	value string
	where string // file:line, or the flag
}

func newFile(built shape.Shape) *File {
	f := &File{
		shape: built, plain: map[string]*shape.Plain{}, entries: map[string]entry{},
		sums: map[string][sha256.Size]byte{}, filters: map[string]late.Filter{},
	}
	for i := range built.Plain {
		for _, key := range built.Plain[i].Keys {
			if f.plain[key] == nil || key == built.Plain[i].Keys[0] {
				f.plain[key] = &built.Plain[i]
			}
		}
	}
	return f
}

func readBounded(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	data, err := io.ReadAll(io.LimitReader(file, properties.MaxSize+1))
	if len(data) > properties.MaxSize {
		return nil, fmt.Errorf("%s is larger than %d MB, the limit for a configuration", path, properties.MaxSize>>20)
	}
	return data, err
}

// read adds a file, whose entries replace earlier ones.
func (f *File) read(path string) error {
	data, err := handover.ReadFile(path, readBounded)
	if err != nil {
		return err
	}
	// A pipe cannot be read again, to look for an edit.
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		f.sums[path] = sha256.Sum256(data)
	}
	text := properties.Decode(data, f.shape.Encoding)
	if strings.Contains(text, "\x00") {
		return fmt.Errorf("%s has a NUL byte, so it is not %s text; save it as UTF-8", path, f.shape.Encoding)
	}

	var errs []error
	for line := range properties.Lines(text) {
		if line.IsComment || line.Text == "" {
			continue
		}
		e := line.Entry()
		where := fmt.Sprintf("%s:%d", path, line.First)
		if e.BadEscapes != nil {
			errs = append(errs, fmt.Errorf(`%s: \u must be followed by the four hex digits of a character`, where))
		}
		if e.BadText != (properties.Range{}) {
			errs = append(errs, fmt.Errorf("%s: this value is not valid %s", where, f.shape.Encoding))
		}
		f.entries[e.Key] = entry{value: e.Value, where: where}
	}
	return errors.Join(errs...)
}

func (f *File) firstEdited() (path string, edited bool) {
	for path, sum := range f.sums {
		if data, err := readBounded(path); err == nil && sha256.Sum256(data) != sum {
			return path, true
		}
	}
	return "", false
}

// chooseAgent takes the one that was asked for, or else the one that was built, or else the only one.
func (f *File) chooseAgent(asked, built string) error {
	var names []string
	for _, key := range slices.Sorted(maps.Keys(f.entries)) {
		if name, list, _ := strings.Cut(key, "."); list == "channels" {
			names = append(names, name)
		}
	}
	switch {
	case len(names) == 0:
		return errors.New("the file declares no agent; one lists its channels, as in a1.channels = c1")
	case slices.Contains(names, asked):
		f.agentName = asked
	case asked != "":
		return fmt.Errorf("the file has no agent %q, only %q", asked, names)
	case slices.Contains(names, built):
		f.agentName = built
	case len(names) == 1:
		f.agentName = names[0]
	default:
		return fmt.Errorf("the file has the agents %q; choose one with -n", names)
	}
	return nil
}

// bind comes before the wiring. It lets a -D override a key, and compares the shapes.
func (f *File) bind(a *agent.Agent) {
	f.agent = a
	for name, value := range a.Properties() {
		_, isInFile := f.entries[name]
		if isInFile || setting.NamesAKey(f.agentName, name) {
			f.entries[name] = entry{value: properties.JavaTrim(value), where: "-D" + name}
		}
	}
	a.HonoursKeys()
	f.compareShape()
}

// Filter makes a config filter known to the values that are read after this.
func (f *File) Filter(name string, filter late.Filter) { f.filters[name] = filter }

// find returns the entry of a plain key. As in Flume, an empty value counts as absent.
func (f *File) find(p *shape.Plain) (key string, e entry, found bool) {
	for _, spelling := range p.Keys {
		key = f.agentName + "." + spelling
		e = f.entries[key]
		if e.value != "" {
			return key, e, true
		}
	}
	return f.agentName + "." + p.Keys[0], entry{}, false
}

// Text yields the value of a plain key, or else its default.
func (f *File) Text(name string) late.Expr {
	return func(given component.Properties) (string, error) {
		p := f.plain[name]
		key, e, found := f.find(p)
		text := ""
		if found {
			var err error
			text, err = f.expand(key, e.value, given)
			if err != nil {
				return "", err
			}
		}
		if properties.JavaTrim(text) == "" {
			text = p.Default
		}
		if text == "" && p.Required {
			return "", errors.New("it needs a value")
		}
		return text, checkCompiledParts(p, text)
	}
}

// Value is Text, ready to be given its type.
func (f *File) Value(name string) late.Value { return f.value(name, f.Text(name)) }

func (f *File) value(name string, text late.Expr) late.Value {
	p := f.plain[name]
	key, e, found := f.find(p)
	if found {
		key += " (" + e.where + ")"
	}
	v := f.agent.Late(key, text)
	if p.Lenient {
		return v.Lenient(p.Default)
	}
	return v
}

// PieceText yields a piece of a template, by its number in shape.SplitEscapes.
func (f *File) PieceText(name string, i int) late.Expr {
	return func(given component.Properties) (string, error) {
		text, err := f.Text(name)(given)
		if err != nil {
			return "", err
		}
		return shape.SplitEscapes(properties.JavaTrim(text))[i], nil
	}
}

// Piece is PieceText as a value.
func (f *File) Piece(name string, i int) late.Value { return f.value(name, f.PieceText(name, i)) }

// Folder is the part of a value before the pattern for file names.
func (f *File) Folder(name string) late.Value {
	return f.value(name, func(given component.Properties) (string, error) {
		text, err := f.Text(name)(given)
		if err != nil {
			return "", err
		}
		return text[:max(strings.LastIndex(text, "/"), 1)], nil
	})
}
