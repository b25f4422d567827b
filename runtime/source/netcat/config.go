// Package netcat is the source that takes lines of text over TCP.
package netcat

import "github.com/flumec/flumec/runtime/charset"

// Config describes a source that listens on a TCP port, makes an event of each
// line, and answers OK once the channels have it.
//
//flumec:component source netcat org.apache.flume.source.NetcatSource
//flumec:singly
//flumec:listens tcp Port Bind
//flumec:loses if AckEveryEvent=false -- senders get no answer, so a crash loses what is in the socket, and a stop what they write once it has closed
type Config struct {
	// The address to listen on.
	Bind string `key:"bind" flags:"required identity place"`
	// The port to listen on.
	Port int `key:"port" min:"0" max:"65535" flags:"required identity place"`
	// The longest line, with its newline. A longer one is refused, and its
	// connection closed.
	MaxLineLength int `key:"max-line-length" default:"16777216" unit:"characters" min:"1"`
	// Whether to answer each line. If not, a full channel pauses the sender
	// rather than refusing its lines.
	AckEveryEvent bool `key:"ack-every-event" default:"true"`
	// The charset of the lines and the answers. Bodies are UTF-8.
	Encoding charset.Charset `key:"encoding" default:"UTF-8"`
}
