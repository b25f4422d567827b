package compiler

import (
	"context"

	"github.com/flumec/flumec/compiler/internal/emit"
	"github.com/flumec/flumec/compiler/internal/gobuild"
	"github.com/flumec/flumec/compiler/internal/plan"
)

// Program is an agent that has passed its checks.
type Program struct {
	agent *plan.Agent
	emit  emit.Options
}

// BuildOptions says how to build. The zero value is usable.
type BuildOptions struct {
	// Target is a system and an architecture, such as linux/arm64. If it is
	// empty, GOOS and GOARCH decide, or else this machine.
	Target string
}

// Name returns the agent's name.
func (p *Program) Name() string { return p.agent.Name }

func (p *Program) module() (*gobuild.Module, error) {
	files, err := emit.Files(p.agent, p.emit)
	if err != nil {
		return nil, err
	}
	return gobuild.NewModule("agent", emit.Marker, files)
}

// Write writes a self-contained Go module, which plain go build builds. It
// replaces an earlier one in dir, and nothing else.
func (p *Program) Write(dir string) error {
	m, err := p.module()
	if err != nil {
		return err
	}
	return m.Write(dir)
}

// Build writes a static binary. It needs the go command.
func (p *Program) Build(ctx context.Context, output string, o BuildOptions) error {
	m, err := p.module()
	if err != nil {
		return err
	}
	return m.Build(ctx, output, gobuild.Options{Target: o.Target})
}

// Cached returns the path of a binary for this machine in the user's cache. It
// builds one unless the same program has been built before.
func (p *Program) Cached(ctx context.Context) (string, error) {
	m, err := p.module()
	if err != nil {
		return "", err
	}
	return m.Cached(ctx)
}

// StateOnly returns a program that serves only the agent's channel commands. It
// links none of the agent's sources and sinks.
func (p *Program) StateOnly() *Program {
	return &Program{agent: p.agent, emit: emit.Options{StateOnly: true}}
}
