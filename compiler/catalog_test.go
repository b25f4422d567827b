package compiler

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/compiler/internal/charset"
	"github.com/flumec/flumec/compiler/internal/regex"
	"github.com/flumec/flumec/compiler/internal/spec"
	"github.com/flumec/flumec/runtime/value/setting"
)

func mustCatalog(t *testing.T) *spec.Catalog {
	t.Helper()
	catalog, err := stockCatalog()
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func TestEveryConfig(t *testing.T) {
	catalog := mustCatalog(t)
	for _, c := range catalog.Components {
		t.Run(strings.TrimPrefix(c.Path, spec.Runtime), func(t *testing.T) {
			for _, name := range c.Names {
				if first := catalog.Find(c.Kind, name); first != c {
					t.Errorf("%s has the name %s too", first.Path, name)
				}
			}
			if !strings.HasPrefix(c.Doc, "Config describes ") {
				t.Errorf("the reference needs a comment that begins \"Config describes\", not %q", c.Doc)
			}
			config, err := c.Config()
			if err != nil {
				t.Fatal(err)
			}
			checkFields(t, catalog, config, nil)
		})
	}
}

func checkFields(t *testing.T, catalog *spec.Catalog, s *spec.Struct, earlier []string) {
	for _, f := range s.Fields {
		if on, _, _ := strings.Cut(f.When, "="); on != "" && !slices.Contains(earlier, strings.Split(on, ".")[0]) {
			t.Errorf("%s depends on %s, which is no earlier field", f.Name, on)
		}
		if f.Doc == "" && len(f.Keys) > 0 && f.Struct == nil {
			t.Errorf("%s has no comment for the reference", f.Name)
		}
		if f.Default != "" {
			if err := parseDefault(catalog, f); err != nil {
				t.Errorf("the default of %s, %q: %v", f.Name, f.Default, err)
			}
		}
		if f.Struct != nil {
			checkFields(t, catalog, f.Struct, slices.Clip(earlier))
		}
		earlier = append(earlier, f.Name)
	}
}

func parseDefault(catalog *spec.Catalog, f *spec.Field) (err error) {
	switch f.Type {
	case spec.Bool:
		_, err = setting.Bool(f.Default)
	case spec.Int, spec.Int64, spec.Duration:
		_, err = setting.Int(f.Default, f.Min, f.Max)
	case spec.Float:
		_, err = setting.Float(f.Default)
	case spec.Matcher, spec.Searcher:
		_, err = regex.Parse(f.Default)
	case spec.Charset:
		if _, ok := charset.Lookup(f.Default); !ok {
			err = errors.New("no such charset")
		}
	case spec.Nested:
		if !f.ChoosesNone(f.Default) && catalog.Find(f.Kind, f.Default) == nil {
			err = errors.New("no such " + f.Kind)
		}
	default:
		if len(f.OneOf) > 0 {
			_, err = setting.OneOf(f.Default, f.OneOf...)
		}
	}
	return err
}

// Each of Flume's types is there under all its names, or is refused by name.
func TestStockTypesAreNeverTypos(t *testing.T) {
	uses := map[string]string{
		spec.Source:       "a1.sources.r1.type = ",
		spec.Channel:      "a1.channels.c1.type = ",
		spec.Sink:         "a1.sinks.k1.type = ",
		spec.Interceptor:  "a1.sources.r1.interceptors = i1\na1.sources.r1.interceptors.i1.type = ",
		spec.ConfigFilter: "a1.configfilters = f1\na1.configfilters.f1.type = ",
		"serializer":      "a1.sinks.k1.type = file_roll\na1.sinks.k1.sink.serializer = ",
		"deserializer":    "a1.sources.r1.type = spooldir\na1.sources.r1.deserializer = ",
	}
	catalog := mustCatalog(t)
	for _, s := range spec.AllStock {
		built := catalog.Find(s.Kind, s.Names[0])
		for _, name := range s.Names {
			if catalog.Find(s.Kind, name) != built {
				t.Errorf("%s is not the same %s as %s", name, s.Kind, s.Names[0])
			}
			if built != nil {
				continue
			} else if s.Refusal == "" {
				t.Errorf("the %s %s has neither a component nor a reason", name, s.Kind)
			}
			if !slices.ContainsFunc(checkTexts(t, sound, uses[s.Kind]+name).Diagnostics, func(d Diagnostic) bool {
				return strings.Contains(d.Message, "Flume's "+s.Names[0]) && strings.Contains(d.Message, "not support")
			}) {
				t.Errorf("nothing says that the %s %s is not supported", name, s.Kind)
			}
		}
	}
}

func TestReferenceIsCurrent(t *testing.T) {
	want, err := ReferenceMarkdown()
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile("../docs/reference.md")
	if string(page) != want {
		t.Errorf("docs/reference.md is out of date (%v); run `make generate`", err)
	}
}
