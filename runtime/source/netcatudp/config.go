// Package netcatudp is the source that takes lines of text over UDP.
package netcatudp

// Config describes a source that listens on a UDP port, and makes an event of
// each line of a datagram.
//
//flumec:component source netcatudp org.apache.flume.source.NetcatUdpSource
//flumec:singly
//flumec:listens udp Port Bind
//flumec:loses -- datagrams are lost while the agent is down or its channel is full
//flumec:warn remoteAddressHeader -- Flume's guide has this key, but Flume reads remoteAddress
type Config struct {
	// The address to listen on. The default is all of them.
	Bind string `key:"bind" flags:"identity place"`
	// The port to listen on.
	Port int `key:"port" min:"0" max:"65535" flags:"required identity place"`
	// A header to set to the sender, in the form /127.0.0.1:46236.
	RemoteAddress string `key:"remoteAddress" flags:"header"`
}
