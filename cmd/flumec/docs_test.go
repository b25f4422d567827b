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

	// pagePath matches a path into the manual, but not the end of a URL.
	pagePath = regexp.MustCompile(`(?:^|[^/\w])(docs/[\w/-]+\.\w+)(?:#([\w-]+))?`)
	// quotedMessage matches a row of a table whose first cell is code.
	quotedMessage = regexp.MustCompile("(?m)^\\| `([^`]+)` \\|")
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
	return append(paths, top+"/README.md", top+"/CHANGELOG.md", top+"/CONTRIBUTING.md")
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
			checkTarget(t, page, target, m[2])
		}
	}
}

func TestPagesThatCodeNames(t *testing.T) {
	files := []string{top + "/Makefile"}
	for _, folder := range []string{"bench", "cmd", "compiler", "examples", "internal", "runtime", "templates"} {
		files = append(files, filesUnder(t, folder, ".go", ".tmpl", ".properties")...)
	}
	found := 0
	for _, file := range files {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		text := read(t, file)
		// The pattern is slow, and few files name a page.
		if !strings.Contains(text, "docs/") {
			continue
		}
		for _, m := range pagePath.FindAllStringSubmatch(text, -1) {
			checkTarget(t, file, filepath.Join(top, m[1]), m[2])
			found++
		}
	}
	if found == 0 {
		t.Error("no file names a page, so the pattern must be wrong")
	}
}

// checkTarget wants a file to exist, and to have the anchor's heading if there is an anchor.
func checkTarget(t *testing.T, from, target, anchor string) {
	t.Helper()
	if _, err := os.Stat(target); err != nil {
		t.Errorf("%s: %v", from, err)
		return
	}
	if anchor == "" {
		return
	}
	for _, h := range heading.FindAllStringSubmatch(read(t, target), -1) {
		words := notSlug.ReplaceAllString(strings.ToLower(h[1]), "")
		if strings.ReplaceAll(words, " ", "-") == anchor {
			return
		}
	}
	t.Errorf("%s: %s has no heading %s", from, target, anchor)
}

func TestIndexListsEveryPage(t *testing.T) {
	index := read(t, top+"/docs/README.md")
	for _, page := range filesUnder(t, "docs", ".md") {
		name := strings.TrimPrefix(filepath.ToSlash(page), top+"/docs/")
		if name != "README.md" && !strings.Contains(index, "]("+name+")") {
			t.Errorf("the index has no link to %s", name)
		}
	}
}

func TestNoParagraphStandsTwice(t *testing.T) {
	const shortest = 150 // Pointers such as "See also" may recur.
	seenIn := map[string]string{}
	for _, page := range pages(t) {
		if filepath.Base(page) == "reference.md" {
			continue // Components share keys.
		}
		for paragraph := range strings.SplitSeq(fenced.ReplaceAllString(read(t, page), ""), "\n\n") {
			paragraph = strings.Join(strings.Fields(paragraph), " ")
			if first, seen := seenIn[paragraph]; seen && len(paragraph) >= shortest {
				t.Errorf("%s repeats from %s: %.60s", page, first, paragraph)
			}
			seenIn[paragraph] = page
		}
	}
}

func TestTroubleshootingQuotesRealMessages(t *testing.T) {
	code := allCode(t)
	rows := quotedMessage.FindAllStringSubmatch(read(t, top+"/docs/troubleshooting.md"), -1)
	if len(rows) == 0 {
		t.Fatal("the page quotes no message")
	}
	for _, row := range rows {
		for part := range strings.SplitSeq(row[1], "…") {
			if !strings.Contains(code, part) {
				t.Errorf("no message has %q", part)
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
		blocks := fenced.FindAllStringSubmatch(read(t, page), -1)
		dir := writeMorphlines(t, blocks)
		mustBeginWhole := filepath.Base(filepath.Dir(page)) == "components"
		n := 0
		for _, m := range blocks {
			switch language, text := m[1], m[2]; language {
			case "properties":
				n++
				name := fmt.Sprint(filepath.Base(page), " ", n)
				if mustBeginWhole && n == 1 {
					checkProperties(t, filepath.Join(dir, name), text)
				} else {
					checkProperties(t, filepath.Join(dir, name), text, contexts["all"], contexts[filepath.Base(page)], contexts[name])
				}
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
		if mustBeginWhole && n == 0 {
			t.Errorf("%s has no whole file", page)
		}
	}
}

// writeMorphlines returns a folder with a page's HOCON blocks, each under the name in its first line's comment.
func writeMorphlines(t *testing.T, blocks [][]string) string {
	t.Helper()
	dir := t.TempDir()
	for _, m := range blocks {
		if m[1] != "hocon" {
			continue
		}
		comment, _, _ := strings.Cut(m[2], "\n")
		if err := os.WriteFile(filepath.Join(dir, strings.TrimPrefix(comment, "# ")), []byte(m[2]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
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
	report, err := compiler.Check(append(files, compiler.File{Name: name, Data: []byte(text)}), compiler.Options{Types: mapped, ReadFile: os.ReadFile})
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
		for _, path := range filesUnder(t, folder, ".go") {
			words = append(words, strings.Fields(read(t, path))...)
		}
	}
	return strings.Join(words, " ")
}
