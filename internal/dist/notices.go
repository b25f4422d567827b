package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
)

const noticesName = "THIRD-PARTY-NOTICES.txt"

const noticesPreface = `flumec, and the agents that it builds, contain code from Go and from some of the modules
below. "go version -m FILE" lists those in one binary. Pass this file on with an agent.
`

var noticeFile = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|copyright|notice|patents)([-_.].*)?$`)

// addNotices adds the licences of Go and of the libraries, each as its module has it.
func addNotices(files contents, libraries []module) error {
	goRoot, err := runGo(nil, "env", "GOROOT")
	if err != nil {
		return err
	}
	goVersion, err := runGo(nil, "env", "GOVERSION")
	if err != nil {
		return err
	}
	text := bytes.NewBufferString(noticesPreface)
	for _, m := range append([]module{{Path: "Go", Version: goVersion, Dir: goRoot}}, libraries...) {
		if err := writeNotices(text, m); err != nil {
			return fmt.Errorf("%s: %w", m.Path, err)
		}
	}
	files[noticesName] = entry{data: text.Bytes()}
	return nil
}

// writeNotices looks in every folder, since code that a module has taken in keeps its own licence.
func writeNotices(text *bytes.Buffer, m module) error {
	fsys := os.DirFS(m.Dir)
	before := text.Len()
	err := fs.WalkDir(fsys, ".", func(name string, e fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case e.IsDir() && e.Name() == "testdata":
			return fs.SkipDir
		case e.IsDir() || !noticeFile.MatchString(e.Name()) || path.Ext(name) == ".go":
			return nil
		}
		notice, err := fs.ReadFile(fsys, name)
		rule := strings.Repeat("=", 80)
		fmt.Fprintf(text, "\n%s\n%s %s: %s\n%[1]s\n\n%[5]s\n", rule, m.Path, m.Version, name, bytes.TrimSpace(notice))
		return err
	})
	if err == nil && text.Len() == before {
		return fmt.Errorf("there is no licence in %s, so it cannot be passed on", m.Dir)
	}
	return err
}
