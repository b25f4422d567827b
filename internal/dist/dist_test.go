package main

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestLinksWorkInsideAnArchive(t *testing.T) {
	t.Chdir("../..")
	files, err := manual()
	if err != nil {
		t.Fatal(err)
	}
	if err := addReadme(files, release{OS: "linux"}); err != nil {
		t.Fatal(err)
	}
	present := map[string]bool{noticesName: true}
	for name := range files {
		present[name], present[path.Dir(name)] = true, true
	}
	code := regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	for name, file := range files {
		if path.Ext(name) != ".md" {
			continue
		}
		text, err := file.read()
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range localLink.FindAllStringSubmatch(code.ReplaceAllString(string(text), ""), -1) {
			if !present[path.Join(path.Dir(name), link[1])] {
				t.Errorf("%s links to %s, which the archive lacks", name, link[1])
			}
		}
	}
}

func TestNoticesOfAModule(t *testing.T) {
	m := module{Path: "example.com/m", Version: "v1.0.0", Dir: t.TempDir()}
	var text bytes.Buffer
	if err := writeNotices(&text, m); err == nil {
		t.Error("a module with no licence passed")
	}
	for _, name := range []string{"LICENSE.md", "inner/NOTICE", "license.go", "testdata/LICENSE"} {
		file := filepath.Join(m.Dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte("terms of "+name), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if err := writeNotices(&text, m); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(regexp.MustCompile(`terms of .*`).FindAllString(text.String(), -1), ", ")
	if got != "terms of LICENSE.md, terms of inner/NOTICE" || !strings.Contains(text.String(), "example.com/m v1.0.0: inner/NOTICE") {
		t.Errorf("the notices are:\n%s", &text)
	}
}
