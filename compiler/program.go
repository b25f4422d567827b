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
	files, err := emit.Files(p.agent)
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
