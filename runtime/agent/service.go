package agent

import (
	"errors"
	"maps"
	"slices"

	"github.com/flumec/flumec/runtime/component"
)

// Service is something that components need while they run, such as the JVM of their classes.
type Service interface {
	// Open comes before that of any component. An error stops the agent from starting.
	Open(env *component.Env) error
	// Close comes after that of every component.
	Close() error
}

type service struct {
	Service
	env *component.Env
}

// Service adds a service.
func (a *Agent) Service(name string, s Service) {
	env := component.NewEnv("service", name, a.options.Log, a.options.Properties)
	a.services = append(a.services, service{Service: s, env: env})
}

func (a *Agent) closeServices() error {
	var errs []error
	for _, s := range slices.Backward(a.services) {
		errs = append(errs, guard(s.env, s.Close))
	}
	return errors.Join(errs...)
}

// JavaFlags returns the flags that the agent was given for a JVM, with its -D properties.
func (a *Agent) JavaFlags() []string {
	flags := slices.Clone(a.options.JavaFlags)
	for _, name := range slices.Sorted(maps.Keys(a.options.Properties)) {
		flags = append(flags, "-D"+name+"="+a.options.Properties[name])
	}
	return flags
}
