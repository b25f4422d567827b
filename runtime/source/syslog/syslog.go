// Package syslog holds the settings that the three syslog sources share.
package syslog

import (
	"github.com/flumec/flumec/runtime/datetime"
	"github.com/flumec/flumec/runtime/regex"
)

// Fields says what an event keeps of its message and its sender.
type Fields struct {
	// What stays at the start of the body: none, all, or some of priority,
	// version, timestamp and hostname. The headers are set either way.
	Keep string `key:"keepFields" default:"none"`
	// A header to set to the sender's address.
	ClientIPHeader string `key:"clientIPHeader" flags:"header"`
	// A header to set to the sender's name, which costs a lookup in the DNS.
	ClientHostnameHeader string `key:"clientHostnameHeader" flags:"header"`
}

// Format is a layout of messages that is tried before the standard ones.
type Format struct {
	// A pattern for the whole message. Its groups are the priority, the version,
	// the time, the host and the body.
	Regex regex.Searcher `key:"format.regex" flags:"whole"`
	// A pattern to replace in the time before it is read.
	Search regex.Searcher `key:"format.search" when:"Regex"`
	// What replaces it.
	Replace regex.Replacement `key:"format.replace" of:"Search" when:"Search" flags:"shell"`
	// How to read the time.
	DateFormat datetime.Parser `key:"format.dateFormat" when:"Regex" flags:"simple"`
}
