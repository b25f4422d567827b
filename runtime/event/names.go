package event

// Bounds on what Names remembers, since senders choose header names.
const (
	maxNames   = 1024
	maxNameLen = 256
)

// Names turns header names from the wire into strings, and allocates only for
// new ones. The zero value is ready. It is not safe for concurrent use.
type Names struct {
	known map[string]string
}

// Intern returns p as a string.
func (n *Names) Intern(p []byte) string {
	if name, ok := n.known[string(p)]; ok {
		return name
	}
	name := string(p)
	if len(name) <= maxNameLen {
		if n.known == nil || len(n.known) == maxNames {
			n.known = map[string]string{}
		}
		n.known[name] = name
	}
	return name
}
