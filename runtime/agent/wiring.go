package agent

import (
	"maps"
	"slices"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/value/setting"
)

// Properties returns the agent's -D properties.
func (a *Agent) Properties() component.Properties { return a.options.Properties }

// Fail notes a fault in the wiring, which keeps the agent from starting.
func (a *Agent) Fail(err error) { a.errs = append(a.errs, err) }

// Warn notes something about the configuration for the log, once the agent starts.
func (a *Agent) Warn(text string) { a.warnings = append(a.warnings, text) }

// HonoursKeys says that the wiring has applied each -D that names a key of the file.
func (a *Agent) HonoursKeys() { a.honoursKeys = true }

// logWarnings reports what the configuration says to no effect.
func (a *Agent) logWarnings() {
	for _, name := range slices.Sorted(maps.Keys(a.options.Properties)) {
		if setting.NamesAKey(a.info.Name, name) && !a.honoursKeys && !a.values.HasRead(name) {
			a.Warn("-D" + name + " does not change that key, whose value was compiled; write ${sys:NAME} in the file, or build with --configurable")
		}
	}
	for _, text := range slices.Concat(a.warnings, a.values.Warnings()) {
		a.options.Log.Warn(text)
	}
}
