// Package embedded is the source whose events come from the program that embeds the agent.
package embedded

import (
	"context"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/source"
)

// Config describes the source that Put and PutAll feed, in a package that
// flumec gen --package writes.
//
//flumec:component source embedded org.apache.flume.agent.embedded.EmbeddedSource
//flumec:sets *
type Config struct{}

// inlet has nothing to do, since the program puts to its output directly.
type inlet struct{}

// New returns an embedded source.
func New(Config) source.Source { return inlet{} }

func (inlet) Open(*component.Env, source.Output) error { return nil }
func (inlet) Run(context.Context) error                { return nil }
func (inlet) Close() error                             { return nil }
