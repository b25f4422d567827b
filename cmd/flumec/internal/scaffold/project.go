package scaffold

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flumec/flumec"
	"github.com/flumec/flumec/compiler"
)

// DefaultName is the Name of a project that was given no file and no agent.
const DefaultName = "flumec-agent"

// Project is the configuration that the files are for. The templates read its
// fields and call its methods.
type Project struct {
	Files []string
	Agent string // may be empty
	// Name is that of the binary, the unit, its state folder and the image.
	Name  string
	Ports []compiler.Port
	// InRole is set while the unit is rendered as a template of the Ansible role.
	InRole bool
	// HasJars is set if the agent needs Java.
	HasJars bool
}

var (
	// A word that means the same to a shell, to YAML and to Docker.
	plainWord = regexp.MustCompile(`^[\pL\pN_.][\pL\pN_./-]*$`)
	notInName = regexp.MustCompile(`[^a-z0-9]+`)
)

// NameAfter returns a Name for an agent that systemd, Docker and Kubernetes all take.
func NameAfter(agent string) string {
	const longest = 52 // for a StatefulSet
	name := "flumec-" + strings.Trim(notInName.ReplaceAllString(strings.ToLower(agent), "-"), "-")
	if name == "flumec-" {
		return DefaultName
	}
	return strings.TrimRight(name[:min(len(name), longest)], "-")
}

// Check fails unless the files can name the project as it is.
func (p Project) Check() error {
	for _, path := range p.Files {
		if !filepath.IsLocal(path) || !plainWord.MatchString(filepath.ToSlash(path)) {
			return fmt.Errorf("the file must be under this folder, with only letters, digits and _ . / - in its path, not %q", path)
		}
		if filepath.Base(path) == compiler.SettingsName {
			return fmt.Errorf("%s holds flumec's flags, and is no properties file", path)
		}
	}
	if p.Agent != "" && !plainWord.MatchString(p.Agent) {
		return fmt.Errorf("the agent's name may have only letters, digits and _ . / -, not %q", p.Agent)
	}
	return nil
}

// Input returns the arguments that name the agent to flumec.
func (p Project) Input() string {
	input := filepath.ToSlash(strings.Join(p.Files, " "))
	if p.Agent != "" {
		input += " -n " + p.Agent
	}
	return input
}

// Version returns flumec's.
func (Project) Version() string { return flumec.Version }

// MonitoringPort returns Flume's usual one, or the next that no source has.
func (p Project) MonitoringPort() int {
	port := 41414
	for slices.Contains(p.Ports, compiler.Port{Protocol: "tcp", Number: port}) {
		port++
	}
	return port
}
