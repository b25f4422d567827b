package compiler

import (
	"context"
	"errors"
	"fmt"
	"go/token"

	"github.com/flumec/flumec/compiler/internal/emit"
	"github.com/flumec/flumec/compiler/internal/gobuild"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/props"
	"github.com/flumec/flumec/compiler/internal/stock"
)

// Program is an agent that has passed its checks.
type Program struct {
	agent   *plan.Agent
	entries []*props.Entry // of its files
	plugins []*Plugin
	emit    emit.Options
}

// BuildOptions says how to build. The zero value is usable.
type BuildOptions struct {
	// Target is a system and an architecture, such as linux/arm64. If it is
	// empty, GOOS and GOARCH decide, or else this machine.
	Target string
}

// Name returns the agent's name.
func (p *Program) Name() string { return p.agent.Name }

// LinkMetrics adds monitoring to the agent. Defaults are -Dflume.monitoring
// settings, as name=value, that the agent's own arguments override.
func (p *Program) LinkMetrics(defaults ...string) {
	p.emit.Metrics, p.emit.MetricsDefaults = true, defaults
}

// module returns the module for an output, whose path may be empty.
func (p *Program) module(output string) (*gobuild.Module, error) {
	if stock.All[stock.EmbeddedSource](p.agent) != nil && !p.emit.StateOnly && !p.emit.Trial {
		return nil, errors.New("this agent gets its events from a Go program; write it with flumec gen --package NAME")
	}
	files, err := emit.Files(p.agent, p.emit)
	if err != nil {
		return nil, err
	}
	m, err := gobuild.NewModule("agent", emit.Marker, files, modulesOf(p.plugins))
	if err != nil {
		return nil, err
	}
	m.Private = p.mustBePrivate(output)
	return m, nil
}

// Write writes a self-contained Go module, which plain go build builds. It
// replaces an earlier one in dir, and nothing else.
func (p *Program) Write(dir string) error {
	m, err := p.module(dir)
	if err != nil {
		return err
	}
	return m.Write(dir)
}

// WriteVendored is Write, with a copy of every library, so that the module builds
// offline. It needs the go command.
func (p *Program) WriteVendored(ctx context.Context, dir string) error {
	m, err := p.module(dir)
	if err == nil {
		err = m.Write(dir)
	}
	if err != nil {
		return err
	}
	return m.Vendor(ctx, dir)
}

// WritePackage writes a Go package that runs the agent inside a program. It
// returns each MODULE@VERSION that the module around dir must still go get.
func (p *Program) WritePackage(name, dir string) (missing []string, err error) {
	if !token.IsIdentifier(name) || name == "_" {
		return nil, optionError{fmt.Errorf("%q cannot be the name of a Go package", name)}
	}
	if p.agent.Shape != nil {
		return nil, optionError{errors.New("a package cannot be configurable; give it late values through Options.Properties")}
	}
	if p.agent.Inlet == nil {
		return nil, errors.New("this agent has no source for Put to feed; declare one of type embedded")
	}
	options := p.emit
	options.Package = name
	files, err := emit.Files(p.agent, options)
	if err != nil {
		return nil, err
	}
	m, missing, err := gobuild.NewPackage(name, dir, emit.Marker, files, modulesOf(p.plugins))
	if err != nil {
		return nil, err
	}
	m.Private = p.mustBePrivate(dir)
	return missing, m.Write(dir)
}

// Build writes a static binary. It needs the go command.
func (p *Program) Build(ctx context.Context, output string, o BuildOptions) error {
	m, err := p.module(output)
	if err != nil {
		return err
	}
	return m.Build(ctx, output, gobuild.Options{Target: o.Target})
}

// BuildIfChanged is Build, unless an earlier call has written the same binary there.
// It keeps a hidden file beside the output.
func (p *Program) BuildIfChanged(ctx context.Context, output string, o BuildOptions) (built bool, err error) {
	m, err := p.module(output)
	if err != nil {
		return false, err
	}
	return m.BuildIfChanged(ctx, output, gobuild.Options{Target: o.Target})
}

// Cached returns the path of a binary for this machine in the user's cache. It
// builds one unless the same program has been built before.
func (p *Program) Cached(ctx context.Context) (string, error) {
	m, err := p.module("")
	if err != nil {
		return "", err
	}
	return m.Cached(ctx)
}

// StateOnly returns a program that serves only the agent's channel commands. It
// links none of the agent's sources and sinks.
func (p *Program) StateOnly() *Program {
	return &Program{agent: p.agent, entries: p.entries, emit: emit.Options{StateOnly: true}}
}
