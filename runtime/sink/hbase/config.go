// Package hbase is the sink that writes events to an HBase table.
package hbase

import "time"

// Config describes a sink that writes each event as a row of an HBase table.
// Flume's three sinks are one here.
//
//flumec:component sink hbase hbase2 asynchbase org.apache.flume.sink.hbase.HBaseSink org.apache.flume.sink.hbase2.HBase2Sink org.apache.flume.sink.hbase.AsyncHBaseSink
//flumec:ignore coalesceIncrements -- Increments are always summed.
//flumec:ignore maxConsecutiveFails -- Every failure renews the connection.
//flumec:refuse kerberosPrincipal kerberosKeytab async.hbase.security.* async.hbase.sasl.* async.hbase.kerberos.* async.hbase.rpc.protection -- this sink has no Kerberos or SASL; send the events on to a Flume agent with an avro sink, or to Kafka.
//flumec:warn async.* -- it tunes a Java client.
type Config struct {
	// The table, which must exist, as name or namespace:name.
	Table string `key:"table" flags:"required place"`
	// The column family, which must exist.
	ColumnFamily string `key:"columnFamily" flags:"required place"`
	// The ZooKeeper servers, separated by commas. Without it: hbase-site.xml in
	// $HBASE_CONF_DIR or $HBASE_HOME/conf or on the class path, else 127.0.0.1:2181.
	Quorum []string `key:"zookeeperQuorum" sep:"," flags:"place"`
	// HBase's node in ZooKeeper. Without it: hbase-site.xml, else /hbase.
	ZnodeParent string `key:"znodeParent" flags:"place"`
	// The most events in one take. One request may carry several takes.
	BatchSize int `key:"batchSize" default:"100" min:"1" flags:"batch"`
	// Whether HBase logs each write. If not, a server that crashes loses rows.
	EnableWAL bool `key:"enableWal" default:"true"`
	// How long one request may take.
	Timeout time.Duration `key:"timeout" default:"60000" unit:"ms" min:"1" flags:"fallback"`
	// How an event becomes a row.
	Serializer Serializer `key:"serializer" kind:"hbase-serializer" default:"simple"`
}
