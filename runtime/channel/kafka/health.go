package kafka

import (
	"sync"

	"github.com/flumec/flumec/runtime/component"
)

// health joins the reports of the channel's two sides. It works when both do.
type health struct {
	env *component.Env

	mu           sync.Mutex
	writeTrouble error
	readTrouble  error
}

func (h *health) reportWriting(trouble error) { h.report(&h.writeTrouble, trouble) }

func (h *health) reportReading(trouble error) { h.report(&h.readTrouble, trouble) }

func (h *health) report(side *error, trouble error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	*side = trouble
	if trouble != nil {
		h.env.Failing(trouble)
	} else if h.writeTrouble == nil && h.readTrouble == nil {
		h.env.Working()
	}
}
