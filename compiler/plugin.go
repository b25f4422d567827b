package compiler

import (
	"bytes"
	"context"
	"fmt"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"text/template"

	"golang.org/x/mod/module"

	"github.com/flumec/flumec"
	"github.com/flumec/flumec/compiler/internal/emit"
	"github.com/flumec/flumec/compiler/internal/gobuild"
	"github.com/flumec/flumec/compiler/internal/spec"
)

// Plugin is a folder of Go packages that have a user's own components.
type Plugin struct {
	module *gobuild.Plugin
}

// LoadPlugin finds a plug-in: a folder, or MODULE@VERSION, which it has the go
// command download.
func LoadPlugin(ctx context.Context, source string) (*Plugin, error) {
	m, err := gobuild.LoadPlugin(ctx, source)
	if err != nil {
		return nil, fmt.Errorf("plug-in %s: %w", source, err)
	}
	return &Plugin{m}, nil
}

func modulesOf(plugins []*Plugin) (modules []*gobuild.Plugin) {
	for _, p := range plugins {
		modules = append(modules, p.module)
	}
	return modules
}

func catalogWith(plugins []*Plugin) (*spec.Catalog, error) {
	catalog, err := stockCatalog()
	if err != nil {
		return nil, err
	}
	for _, m := range modulesOf(plugins) {
		if err := catalog.Add(m.ImportPath, filepath.ToSlash(m.Dir), os.DirFS(m.Dir)); err != nil {
			return nil, err
		}
	}
	return catalog, nil
}

// InitPlugin makes a module with a source, a sink or an interceptor that works as
// it is, in a new folder under parent. It returns that folder.
func InitPlugin(kind, modulePath, parent string) (dir string, err error) {
	templates, _ := fs.Glob(flumec.Source, "templates/plugin/"+kind+"/*.tmpl") // A bad kind matches nothing.
	if len(templates) == 0 {
		return "", optionError{fmt.Errorf("there is no skeleton for a %s; there are interceptor, source and sink", kind)}
	}
	if err := module.CheckImportPath(modulePath); err != nil || !strings.Contains(modulePath, "/") {
		return "", optionError{fmt.Errorf("%q is no import path such as example.com/shop/mask", modulePath)}
	}
	unversioned, _, _ := module.SplitPathVersion(modulePath)
	folder := path.Base(unversioned)
	name := strings.ToLower(strings.NewReplacer("-", "", ".", "", "_", "", "~", "", "+", "").Replace(folder))
	if !token.IsIdentifier(name) || name == "main" || name == "config" {
		name = kind + name
	}

	files := map[string][]byte{}
	for _, file := range templates {
		var text bytes.Buffer
		t, err := template.ParseFS(flumec.Source, file)
		if err == nil {
			err = t.Execute(&text, struct{ Name, Path, Dir string }{name, modulePath, folder})
		}
		if err != nil {
			return "", err
		}
		files[strings.Replace(strings.TrimSuffix(path.Base(file), ".tmpl"), "NAME", name, 1)] = text.Bytes()
	}
	m, err := gobuild.NewSkeleton(modulePath, emit.Marker, files)
	if err != nil {
		return "", err
	}
	dir = filepath.Join(parent, folder)
	if err := os.Mkdir(dir, 0o777); err != nil {
		return "", fmt.Errorf("%w; flumec init overwrites nothing", err)
	}
	return dir, m.Write(dir)
}
