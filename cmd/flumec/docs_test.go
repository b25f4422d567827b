package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flumec/flumec/cmd/flumec/internal/flumeng"
	"github.com/flumec/flumec/compiler"
)

const top = "../.."

var (
	fenced  = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	link    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notSlug = regexp.MustCompile(`[^\w -]`)
	command = regexp.MustCompile(`(?m)(?:^|\| |^\$ |generate )flumec ([^#<\n]*)`)
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func pages(t *testing.T) []string {
	t.Helper()
	paths := filesUnder(t, "docs", ".md")
	if len(paths) == 0 {
		t.Fatal("no pages")
	}
	return append(paths, top+"/README.md", top+"/CHANGELOG.md")
}

// filesUnder returns the files with one of these extensions, at any depth in a folder of the repository.
func filesUnder(t *testing.T, folder string, extensions ...string) []string {
	t.Helper()
	var paths []string
	err := filepath.WalkDir(filepath.Join(top, folder), func(path string, _ fs.DirEntry, err error) error {
		if slices.Contains(extensions, filepath.Ext(path)) {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func TestLinksInTheManual(t *testing.T) {
	for _, page := range pages(t) {
		for _, m := range link.FindAllStringSubmatch(fenced.ReplaceAllString(read(t, page), ""), -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if m[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(read(t, target), -1), func(h []string) bool {
				return strings.ReplaceAll(notSlug.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == m[2]
			}) {
				t.Errorf("%s: %s has no heading %s", page, target, m[2])
			}
		}
	}
}

func TestSnippetsInTheManual(t *testing.T) {
	contexts := map[string]string{}
	for _, file := range txtar.Parse([]byte(read(t, "testdata/snippets.txtar"))).Files {
		contexts[file.Name] = string(file.Data)
	}
	code := allCode(t)
	for _, page := range pages(t) {
		n := 0
		for _, m := range fenced.FindAllStringSubmatch(read(t, page), -1) {
			switch language, text := m[1], m[2]; language {
			case "properties":
				n++
				name := fmt.Sprint(filepath.Base(page), " ", n)
				checkProperties(t, name, text, contexts["all"], contexts[filepath.Base(page)], contexts[name])
			case "conf":
				if _, err := compiler.ParseSettings(compiler.File{Name: page, Data: []byte(text)}); err != nil {
					t.Error(err)
				}
			case "go":
				if !strings.Contains(code, strings.Join(strings.Fields(text), " ")) {
					t.Errorf("%s: no Go file that is compiled has this:\n%s", page, text)
				}
			}
			for _, c := range command.FindAllStringSubmatch(m[2], -1) {
				if err := parseCommand(strings.Fields(c[1])); err != nil {
					t.Errorf("%s: flumec %s: %v", page, c[1], err)
				}
			}
		}
	}
}

// mapped has the --map flags of the classes in snippets.
var mapped = map[string]string{"com.example.ETLInterceptor$Builder": "json_filter", "com.example.TimeInterceptor$Builder": "json_extractor"}

// checkProperties wants no error in a snippet and what it leaves out, and no
// warning in the snippet. Keys with no agent are those of the interceptor i1.
func checkProperties(t *testing.T, name, text string, contexts ...string) {
	t.Helper()
	if !strings.Contains(text, "a1.") {
		text = regexp.MustCompile(`(?m)^\w`).ReplaceAllString(text, "a1.sources.r1.interceptors.i1.$0")
	}
	var files []compiler.File
	for i, context := range contexts {
		files = append(files, compiler.File{Name: fmt.Sprint("context ", i), Data: []byte(context)})
	}
	report, err := compiler.Check(append(files, compiler.File{Name: name, Data: []byte(text)}), compiler.Options{Types: mapped})
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range report.Diagnostics {
		if d.Warning == "" || d.Start.File == name {
			t.Errorf("%s: %v", name, d)
		}
	}
}

func parseCommand(args []string) error {
	cmd, rest, err := rootCommand().Find(args)
	if err != nil {
		return err
	} else if cmd.DisableFlagParsing {
		_, err = flumeng.Parse(cmd.Flags(), rest)
		return err
	} else if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}

// allCode returns the examples and the runtime, with one space between words.
func allCode(t *testing.T) string {
	t.Helper()
	var words []string
	for _, folder := range []string{"compiler", "examples", "runtime"} {
		err := filepath.WalkDir(filepath.Join(top, folder), func(path string, _ fs.DirEntry, err error) error {
			if err == nil && strings.HasSuffix(path, ".go") {
				words = append(words, strings.Fields(read(t, path))...)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return strings.Join(words, " ")
}
