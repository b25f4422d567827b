// Package scaffold writes the files that take an agent to production.
package scaffold

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"text/template"

	"github.com/flumec/flumec"
)

// Kind is one thing that can be written: a file, or files that belong together.
type Kind struct {
	Name, About string
	files       func(Project) ([]file, error)
}

// file is a file to write. The first of a kind is the one that users are told of.
type file struct {
	path string
	data []byte
}

// Starter is the kind that writes the properties file itself.
const Starter = "starter"

// Kinds lists them all.
var Kinds = []Kind{
	{Starter, "a starter properties file", starter},
	{"systemd", "a systemd unit", func(p Project) ([]file, error) { return p.single(p.Name+".service", "systemd") }},
	{"docker", "a Dockerfile", func(p Project) ([]file, error) { return p.single("Dockerfile", "docker") }},
	{"kubernetes", "a Kubernetes manifest", func(p Project) ([]file, error) { return p.single("kubernetes.yaml", "kubernetes") }},
	{"github", "a GitHub Actions workflow", func(p Project) ([]file, error) { return p.single(".github/workflows/flumec.yml", "github") }},
	{"ansible", "an Ansible playbook with its role", ansible},
}

func starter(p Project) ([]file, error) {
	data, err := p.StarterText()
	return []file{{p.Files[0], data}}, err
}

// StarterText returns the starter properties file.
func (p Project) StarterText() ([]byte, error) {
	data, err := flumec.Source.ReadFile("templates/agent.properties")
	data = bytes.ReplaceAll(data, []byte("agent.properties"), []byte(filepath.ToSlash(p.Files[0])))
	data = bytes.ReplaceAll(data, []byte("\na1."), []byte("\n"+cmp.Or(p.Agent, "a1")+"."))
	return data, err
}

func (p Project) single(path, name string) ([]file, error) {
	data, err := p.render(name+".tmpl", "{{", "}}")
	return []file{{path, data}}, err
}

// render fills in a template of templates/deploy, whose actions stand between left and right.
func (p Project) render(name, left, right string) ([]byte, error) {
	source, err := flumec.Source.ReadFile("templates/deploy/" + name)
	if err != nil {
		return nil, err
	}
	t, err := template.New(name).Delims(left, right).Parse(string(source))
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = t.Execute(&text, p)
	return text.Bytes(), err
}

// Write writes a kind under the current folder, and returns the path of its first file.
// If that is taken, the error is fs.ErrExist. Any other file that is there is kept.
func (p Project) Write(k Kind) (path string, err error) {
	files, err := k.files(p)
	if err != nil {
		return "", err
	}
	path = files[0].path
	for i, f := range files {
		err := create(f.path, f.data, 0o666)
		if err != nil && (i == 0 || !errors.Is(err, os.ErrExist)) {
			return path, err
		}
	}
	return path, nil
}

func create(path string, data []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}
