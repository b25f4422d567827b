// Package jdbc serves Flume's JDBC channel with the file channel.
package jdbc

import "github.com/flumec/flumec/runtime/channel/file"

// Config describes a durable queue, which the file channel serves in place of a
// database. Unless checkpointDir and dataDirs say otherwise, it lies in
// .flume/jdbc-channel/flumec/NAME in the home folder. It does not start beside
// Flume's Derby database, whose events it cannot read.
//
//flumec:component channel jdbc org.apache.flume.channel.jdbc.JdbcChannel
//flumec:exact if Storage.FsyncPerTransaction=true
//flumec:stores
//flumec:loses if Storage.FsyncPerTransaction=false -- a power cut loses what came since the last sync
//flumec:ignore db.type db.username db.password driver.class connection.properties.file create.schema create.index create.foreignkey -- There is no database.
//flumec:ignore transaction.isolation maximum.connections sysprop.* org.apache.flume.channel.jdbc.* -- There is no database.
type Config struct {
	// The most events that the channel holds, or 0 for no limit.
	MaximumCapacity int `key:"maximum.capacity org.apache.flume.channel.jdbc.maximum.capacity" default:"0"`
	// Where Flume kept its database. It is read only to look for a backlog.
	URL string `key:"driver.url org.apache.flume.channel.jdbc.driver.url"`
	// The home folder of this channel and of Flume's database, if not the agent's.
	Home string `key:"sysprop.user.home org.apache.flume.channel.jdbc.sysprop.user.home" flags:"state"`
	// What a relative path in driver.url starts from.
	DerbyHome string `key:"sysprop.derby.system.home org.apache.flume.channel.jdbc.sysprop.derby.system.home"`
	Storage   file.Storage
}
