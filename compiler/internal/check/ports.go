package check

import (
	"math"

	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/spec"
	"github.com/flumec/flumec/runtime/value/setting"
)

// socket is a port of one protocol.
type socket struct {
	protocol string
	port     int64
}

// portClaim is a source's use of a socket.
type portClaim struct {
	source  *plan.Source
	setting *plan.Setting
	host    string // empty for every address
}

func (p portClaim) clashesWith(other portClaim) bool {
	return p.source != other.source && (p.host == other.host || p.host == "" || other.host == "")
}

// ports finds two sources that would listen on one.
func (c *checker) ports() {
	claims := map[socket][]portClaim{}
	for _, source := range c.agent.Sources {
		for _, listener := range source.Spec.Listeners {
			mine := portClaim{source: source, setting: source.Get(listener.Port), host: boundHost(source, listener)}
			for _, port := range fixedPorts(mine.setting) {
				key := socket{listener.Protocol, port}
				c.reportClash(mine, claims[key], port)
				claims[key] = append(claims[key], mine)
			}
		}
	}
}

func (c *checker) reportClash(mine portClaim, earlier []portClaim, port int64) {
	for _, other := range earlier {
		if mine.clashesWith(other) {
			c.log.Errorf(mine.setting.Span, "%s and %s both listen on port %d", other.source, mine.source, port).
				Fix("give each its own").Note(other.setting.Span, "%s has it here", other.source)
			return
		}
	}
}

func boundHost(source *plan.Source, listener spec.Listener) string {
	if listener.Host == "" {
		return ""
	}
	host := source.Get(listener.Host).Text.String()
	if host == "0.0.0.0" || host == "::" {
		return ""
	}
	return host
}

// fixedPorts returns the ports of a setting that are known now. The system chooses for a 0.
func fixedPorts(s *plan.Setting) (ports []int64) {
	switch value := s.Value.(type) {
	case plan.Int:
		if value != 0 {
			ports = append(ports, int64(value))
		}
	case plan.List:
		for _, text := range value {
			if port, err := setting.Int(text, 1, math.MaxUint16); err == nil {
				ports = append(ports, port)
			}
		}
	}
	return ports
}
