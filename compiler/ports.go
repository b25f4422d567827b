package compiler

import (
	"slices"
	"strconv"
	"strings"

	"github.com/flumec/flumec/compiler/internal/plan"
)

// Port is a port that a source listens on.
type Port struct {
	Protocol string // tcp or udp
	Number   int
}

// Ports returns the ports of the agents' sources, even if the files have errors. A late
// value counts as its fallback. It also returns the keys whose port only the start can tell.
func (r *Report) Ports() (ports []Port, unknown []string) {
	for _, agent := range r.agents {
		for _, source := range agent.Sources {
			for _, listener := range source.Spec.Listeners {
				setting := source.Get(listener.Port)
				numbers, known := portNumbers(setting.Text)
				if !known {
					unknown = append(unknown, setting.Key)
				}
				for _, number := range numbers {
					port := Port{listener.Protocol, number}
					if !slices.Contains(ports, port) {
						ports = append(ports, port)
					}
				}
			}
		}
	}
	return ports, unknown
}

func portNumbers(text plan.Text) (numbers []int, known bool) {
	known = true
	for word := range strings.FieldsSeq(withFallbacks(text)) {
		number, err := strconv.ParseUint(word, 10, 16)
		if err != nil || number == 0 { // For 0, the system chooses.
			known = false
			continue
		}
		numbers = append(numbers, int(number))
	}
	return numbers, known
}

// withFallbacks returns the text that results if no lookup finds anything.
func withFallbacks(text plan.Text) string {
	var result strings.Builder
	for _, part := range text {
		if part.Late != nil && part.Late.Fallback != nil {
			result.WriteString(withFallbacks(part.Late.Fallback))
		} else {
			result.WriteString(part.Text)
		}
	}
	return result.String()
}
