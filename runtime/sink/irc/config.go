// Package irc is the sink that says events in an IRC channel.
package irc

import "github.com/flumec/flumec/runtime/regex"

// Config describes a sink that sends the body of each event to an IRC channel.
//
//flumec:component sink irc org.apache.flume.sink.irc.IRCSink
//flumec:refuse ssl=true tls=true -- this sink has no TLS, like Flume's; connect through a local tunnel or bouncer.
type Config struct {
	// The server.
	Hostname string `key:"hostname" flags:"required place"`
	// Its port.
	Port int `key:"port" default:"6667" min:"1" max:"65535" flags:"place"`
	// The nickname. If it is taken, underscores are added.
	Nick string `key:"nick" flags:"required"`
	// The channel. A # is always put before it.
	Channel string `key:"chan" flags:"required place"`
	// The user name. The default is the nickname.
	User string `key:"user"`
	// The server's password.
	Password string `key:"password" flags:"secret"`
	// The real name. The default is the nickname.
	Name string `key:"name"`
	// Whether to cut a body into several messages at splitchars. A line break always cuts it.
	SplitLines bool `key:"splitlines" default:"false" flags:"early"`
	// The pattern to cut at.
	SplitChars regex.Searcher `key:"splitchars" default:"\\n" when:"SplitLines"`
}
