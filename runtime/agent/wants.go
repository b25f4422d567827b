package agent

import (
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/net/handover"
)

// listeningMonitor is a Monitor that can tell its port before it opens.
type listeningMonitor interface {
	Wants(component.Properties) []handover.Want
}

// wants returns the ports that Start would claim.
func (a *Agent) wants() (wants []handover.Want) {
	for _, s := range a.sources {
		if claimant, ok := s.impl.(handover.Claimant); ok && !a.options.NoSources {
			wants = append(wants, claimant.Wants()...)
		}
	}
	if monitor, ok := a.monitor.(listeningMonitor); ok {
		wants = append(wants, monitor.Wants(a.options.Properties)...)
	}
	return wants
}
