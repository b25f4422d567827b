package setting

import (
	"slices"
	"strings"
)

// NamesAKey reports whether a name, such as that of a -D, has the form of one of an agent's keys.
func NamesAKey(agent, name string) bool {
	rest, isOurs := strings.CutPrefix(name, agent+".")
	list, _, _ := strings.Cut(rest, ".")
	return isOurs && slices.Contains([]string{"sources", "channels", "sinks", "sinkgroups", "configfilters"}, list)
}
