// Package scaffold writes the files that take an agent to production.
package scaffold

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"text/template"

	"github.com/flumec/flumec"
)

// Kind is one of the files.
type Kind struct {
	Name, About string
	path        string // empty for the properties file itself
	template    string
}

// Kinds lists them all.
var Kinds = []Kind{
	{"starter", "a starter properties file", "", "agent.properties"},
	{"systemd", "a systemd unit", "flumec-agent.service", "deploy/systemd.tmpl"},
	{"docker", "a Dockerfile", "Dockerfile", "deploy/docker.tmpl"},
	{"kubernetes", "a Kubernetes manifest", "kubernetes.yaml", "deploy/kubernetes.tmpl"},
	{"github", "a GitHub Actions workflow", ".github/workflows/flumec.yml", "deploy/github.tmpl"},
}

// Project is the configuration that the files are for.
type Project struct {
	File  string
	Agent string // may be empty
	// HasJars is set if the agent needs Java.
	HasJars bool
}

// A word that means the same to a shell, to YAML and to Docker.
var plainWord = regexp.MustCompile(`^[\pL\pN_.][\pL\pN_./-]*$`)

// Check fails unless the files can name the project as it is.
func (p Project) Check() error {
	if !filepath.IsLocal(p.File) || !plainWord.MatchString(filepath.ToSlash(p.File)) {
		return fmt.Errorf("the file must be under this folder, with only letters, digits and _ . / - in its path, not %q", p.File)
	}
	if p.Agent != "" && !plainWord.MatchString(p.Agent) {
		return fmt.Errorf("the agent's name may have only letters, digits and _ . / -, not %q", p.Agent)
	}
	return nil
}

// Write writes one file under the current folder, and returns its path. If that is
// taken, the error is fs.ErrExist.
func (p Project) Write(k Kind) (path string, err error) {
	input := filepath.ToSlash(p.File)
	if p.Agent != "" {
		input += " -n " + p.Agent
	}
	var text bytes.Buffer
	t, err := template.ParseFS(flumec.Source, "templates/"+k.template)
	if err == nil {
		err = t.Execute(&text, struct {
			Input, Version string
			HasJars        bool
		}{input, flumec.Version, p.HasJars})
	}
	if err != nil {
		return "", err
	}
	data := text.Bytes()
	if path = k.path; path == "" {
		path = p.File
		data = bytes.ReplaceAll(data, []byte("agent.properties"), []byte(filepath.ToSlash(path)))
		data = bytes.ReplaceAll(data, []byte("\na1."), []byte("\n"+cmp.Or(p.Agent, "a1")+"."))
	}

	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return path, err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return path, err
	}
	_, err = f.Write(data)
	return path, errors.Join(err, f.Close())
}
