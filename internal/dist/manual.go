package main

import (
	"bytes"
	_ "embed"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template"
)

//go:embed README.tmpl
var readmeTemplate string

// localLink matches a link of Markdown to a file.
var localLink = regexp.MustCompile(`\]\(([^):#]+)(?:#[^)]*)?\)`)

// manual returns the docs, the examples, and each other file that the docs link to.
func manual() (contents, error) {
	files := contents{}
	licences, _ := fs.Glob(os.DirFS("."), "LICENSE*") // The pattern is sound.
	for _, name := range append(licences, "docs", "examples", "CHANGELOG.md", "CONTRIBUTING.md") {
		if err := addTree(files, name); err != nil {
			return nil, err
		}
	}
	for _, page := range slices.Collect(maps.Keys(files)) {
		if path.Ext(page) != ".md" {
			continue
		}
		text, err := os.ReadFile(page)
		if err != nil {
			return nil, err
		}
		for _, link := range localLink.FindAllStringSubmatch(string(text), -1) {
			// Code can look like a link. The manual's own test finds broken ones.
			err := addTree(files, path.Join(path.Dir(page), link[1]))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
	return files, nil
}

// addTree adds a file or a folder of the repository.
func addTree(files contents, root string) error {
	return fs.WalkDir(os.DirFS("."), root, func(name string, e fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case e.IsDir() && e.Name() == "out": // An example has been run.
			return fs.SkipDir
		case !e.IsDir():
			files[name] = entry{source: name}
		}
		return nil
	})
}

// addReadme adds the repository's README, with first steps that need no source.
func addReadme(files contents, r release) error {
	original, err := os.ReadFile("README.md")
	if err != nil {
		return err
	}
	_, sections, found := strings.Cut(string(original), "\n## ")
	if !found {
		return errors.New("README.md has no sections")
	}
	var text bytes.Buffer
	if err := template.Must(template.New("README").Parse(readmeTemplate)).Execute(&text, r); err != nil {
		return err
	}
	text.WriteString("\n## " + sections)
	files["README.md"] = entry{data: text.Bytes()}
	return nil
}
