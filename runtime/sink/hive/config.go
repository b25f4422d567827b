// Package hive is the sink that streams events into a transactional Hive table.
//
// Each flush is one Hive transaction over all the partitions that it touches.
// Its files are complete before it commits, and readers skip the folders of
// transactions that have not committed, so a crash leaves nothing to repair.
package hive

import (
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/sink/hive/internal/schema"
)

// Config describes a sink that writes each body as a row of a transactional ORC
// table, in Hive 3.
//
//flumec:component sink hive org.apache.flume.sink.hive.HiveSink
//flumec:zone
//flumec:ignore maxOpenConnections idleTimeout -- One connection serves all partitions, and no file stays open.
//flumec:warn hive.txnsPerBatchAsk -- Each transaction has files of its own; for fewer files, raise batchSize.
//flumec:refuse hive.kerberos* kerberos* -- Flume has no such key either; turn Kerberos on in $HIVE_CONF_DIR/hive-site.xml, and log in with kinit.
//flumec:refuse hive.proxyUser -- Flume ignores it, and this sink acts for nobody else; remove it, and set HADOOP_USER_NAME or log in with kinit.
type Config struct {
	// The metastore, as thrift://host:port. Several, separated by commas, are tried in turn.
	Metastores []string `key:"hive.metastore" sep:"," flags:"required place"`
	// The table's database.
	Database string `key:"hive.database" flags:"required place"`
	// The table, which must exist.
	Table string `key:"hive.table" flags:"required place"`
	// A value for each partition column, with escapes, separated by commas. A space is part of a value.
	Partition escape.Template `key:"hive.partition" clock:"UseLocalTimeStamp" flags:"place"`
	// Whether a missing partition is made. If not, its events wait for it.
	AutoCreatePartitions bool `key:"autoCreatePartitions" default:"true"`
	// How a body becomes a row.
	Serializer Serializer `key:"serializer" kind:"hive-serializer" flags:"required"`

	// The most events in one take. The sink gives that many up to a second to gather.
	BatchSize int `key:"batchSize" default:"15000" min:"1" flags:"batch"`
	// How long a server may be silent or a lock be refused, or 0 for no limit.
	CallTimeout time.Duration `key:"callTimeout" default:"10000" unit:"ms" min:"0" flags:"fallback"`
	// How often a long transaction tells the metastore that it is alive, or 0 for never.
	HeartBeatInterval time.Duration `key:"heartBeatInterval" default:"240" unit:"s" min:"0" flags:"fallback"`

	// Whether time escapes take the time of writing, and not the timestamp header.
	UseLocalTimeStamp bool `key:"useLocalTimeStamp" default:"false"`
	// The zone of time escapes, if not the agent's.
	TimeZone string `key:"timeZone"`
	// Whether the time of escapes is rounded down.
	Round bool `key:"round" default:"false"`
	// The field that is rounded: second, minute or hour. Any other word turns rounding off.
	RoundUnit string `key:"roundUnit" default:"minute" when:"Round"`
	// What that field becomes a multiple of. For hours it is at most 24.
	RoundValue int `key:"roundValue" default:"1" min:"1" max:"60" when:"Round"`
}

// Serializer is a format of bodies.
type Serializer interface {
	// Parser fits the format to a table's columns and properties.
	Parser(env *component.Env, columns *schema.Type, properties map[string]string) (Parser, error)
}

// Parser sets the columns of a row, which are NULL at first. The row may refer
// to the body, and lasts until the next call. An error sets the event aside.
type Parser func(row *schema.Value, body []byte) error
