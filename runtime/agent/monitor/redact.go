package monitor

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flumec/flumec/runtime/agent"
)

// The port has no login, and any error may quote an event: a server's reply may echo a
// body, and a path or a topic may be made of headers. No filter could find every such
// quotation, so an error is never shown. Only which of these phrases it has is.
var causes = []string{
	"connection refused", "connection reset", "broken pipe", "no route to host", "network is unreachable", "no such host",
	"timeout", "timed out", "deadline exceeded", "no answer", "does not answer",
	"tls handshake", "certificate", "kerberos", "authentication", "authorization", "unauthorized", "forbidden",
	"permission denied", "access denied", "no space left on device", "read-only file system", "too many open files",
	"no such file or directory", "not a directory", "input/output error",
	"capacity reached", "is full", "safe mode", "quota", "not uploaded yet", "shards open", "no leader",
}

// httpStatus matches only before the place where the http sink quotes the reply.
var httpStatus = regexp.MustCompile(`^[\w.:\[\]-]+ (answered \d{3}) `)

const seeLog = "see the agent's log"

// causeOf returns what can be said of an error in public.
func causeOf(trouble string) string {
	if m := httpStatus.FindStringSubmatch(trouble); m != nil {
		return m[1]
	}
	trouble = strings.ToLower(trouble)
	found := slices.DeleteFunc(slices.Clone(causes), func(cause string) bool { return !strings.Contains(trouble, cause) })
	if len(found) == 0 {
		return seeLog
	}
	return strings.Join(found, ", ")
}

// redact replaces each error of a status with its cause.
func redact(status agent.Status) agent.Status {
	for i, c := range status.Components {
		if c.Trouble != "" {
			status.Components[i].Trouble = causeOf(c.Trouble)
		}
	}
	for i, line := range status.Stuck {
		if subject, trouble, found := strings.Cut(line, ": "); found {
			status.Stuck[i] = subject + ": " + causeOf(trouble)
		}
	}
	return status
}
