// Package env is the config filter that reads environment variables.
package env

import "github.com/flumec/flumec/runtime/value/late"

// Config describes a filter whose keys are environment variables.
//
//flumec:component configfilter env org.apache.flume.configfilter.EnvironmentVariableConfigFilter
type Config struct{}

type filter struct{}

// New returns an env filter.
func New(Config) late.Filter { return filter{} }

func (filter) Lookup(key string) (string, error) { return late.Env(key)(nil) }
