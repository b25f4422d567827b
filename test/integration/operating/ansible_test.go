//go:build integration && slow && unix

package operating_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/harness"
)

// condaTool installs a package from conda-forge, once, and returns a PATH that has its programs.
func condaTool(t *testing.T, name string) string {
	t.Helper()
	home := filepath.Join(harness.Root(), ".cache", name)
	run(t, harness.Root(), "sh", "-c", `test -x "$0/bin/$1" || micromamba create -y -q -p "$0" -c conda-forge "$1"`, home, name)
	return "PATH=" + home + "/bin:/usr/bin:/bin"
}

// rendering fills in the role's templates for both routes, and installs nothing.
const rendering = `
- hosts: localhost
  gather_facts: false
  vars_files: [roles/flumec_agent/defaults/main.yml]
  tasks:
    - template: {src: roles/flumec_agent/templates/agent.service.j2, dest: built-in.service}
    - set_fact:
        flumec_agent_templates: [agent.properties, host.j2]
        flumec_agent_environment: {PASSWORD: a b$c}
    - template: {src: "roles/flumec_agent/templates/{{ item }}.j2", dest: "rendered-{{ item }}"}
      loop: [agent.service, agent.properties, environment]
`

func TestAnsibleRole(t *testing.T) {
	flumec, dir, path := buildFlumec(t), t.TempDir(), condaTool(t, "ansible-lint")
	ansible := func(command ...string) {
		run(t, dir, append([]string{path, "HOME=" + t.TempDir(), "LC_ALL=C.UTF-8"}, command...)...)
	}
	run(t, dir, flumec, "init", "-n", "edge")
	ansible("ansible-lint", "--offline", "--strict", "--profile=production", "flumec-playbook.yml", "roles/flumec_agent")

	// A dry run evaluates every task, and changes nothing on this machine.
	harness.WriteFile(t, filepath.Join(dir, "flumec-edge"), "stands for the binary")
	harness.WriteFile(t, filepath.Join(dir, "hosts"), "[flumec]\nlocalhost ansible_connection=local ansible_become=false\n")
	// The role asks the monitoring port even then, so that must be nobody else's.
	variables := fmt.Sprintf(`{"flumec_agent_templates": ["agent.properties"], "flumec_agent_monitoring_port": %d}`, harness.FreePort(t))
	ansible("ansible-playbook", "--check", "-i", "hosts", "flumec-playbook.yml", "-e", variables)

	harness.WriteFile(t, filepath.Join(dir, "rendering.yml"), rendering)
	harness.WriteFile(t, filepath.Join(dir, "host.j2"), "edge.sources.in.port = {{ 4000 + 141 }}\n")
	ansible("ansible-playbook", "rendering.yml")

	_, want, _ := strings.Cut(run(t, dir, "cat", "flumec-edge.service"), "[Unit]")
	_, got, _ := strings.Cut(run(t, dir, "cat", "built-in.service"), "[Unit]")
	if got != want {
		t.Errorf("the role's unit is\n%s\nand that of init systemd is\n%s", got, want)
	}
	run(t, dir, "grep", "^ExecStart=/usr/local/bin/flumec-edge -f /etc/flumec-edge.properties -n edge --state-dir", "rendered-agent.service")
	run(t, dir, "grep", "-Fx", "PASSWORD='a b$c'", "rendered-environment")
	if explained := run(t, dir, flumec, "explain", "rendered-agent.properties"); !strings.Contains(explained, "4141") {
		t.Errorf("the later template did not set the port:\n%s", explained)
	}
}
