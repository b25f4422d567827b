// Package sql is the source that polls a database, as keedio's SQLSource does.
//
// Its position is an index: a count of rows, or the value of a column that
// rises, with the rows that were sent of that value. The status file gets an index
// only when every row up to it is safe, so a crash may repeat rows but cannot skip one.
package sql

import (
	"database/sql/driver"
	"time"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/source/sql/jdbc"
)

// Config describes a source that runs a query again and again, and makes an
// event of each new row, as a line of CSV.
//
//flumec:component source org.keedio.flume.source.SQLSource sql
//flumec:claims
//flumec:varies timestamp
//flumec:sets timestamp
//flumec:zone
//flumec:rereads
//flumec:refuse hibernate.connection.ssl* hibernate.connection.useSSL hibernate.connection.requireSSL hibernate.connection.encrypt -- write it as a parameter of the URL
//flumec:ignore hibernate.dialect hibernate.connection.driver_class -- the URL chooses the driver
//flumec:ignore hibernate.c3p0.* hibernate.connection.provider_class hibernate.connection.pool_size -- one connection is enough
//flumec:ignore hibernate.connection.autocommit read.only -- each query is a transaction of its own, and the source writes nothing
//flumec:ignore hibernate.show_sql hibernate.format_sql hibernate.temp.* hibernate.hbm2ddl.* -- there is no Hibernate
type Config struct {
	// The JDBC URL, such as jdbc:mysql://db:3306/shop.
	URL string `key:"hibernate.connection.url connection.url" flags:"required state"`
	// The start of the URL chooses the one driver that the agent links.
	Driver Driver `key:"hibernate.connection.url connection.url" kind:"sql-driver" pick:"^(?i)jdbc:(\\w+):" prefix:""`
	// The user, if the URL names none.
	User string `key:"hibernate.connection.user hibernate.connection.username user"`
	// The user's password.
	Password string `key:"hibernate.connection.password password" flags:"secret"`

	// The query, in which $@$ stands for the index. It wins over table.
	Query string `key:"custom.query" flags:"state"`
	// The table to read.
	Table string `key:"table" flags:"state"`
	// The columns to read from table.
	Columns string `key:"columns.to.select" default:"*" flags:"state"`
	// The column of the result that is the index. Without it: the one that custom.query compares with $@$, or else a count of rows.
	IndexColumn string `key:"incremental.column.name"`
	// Whether the index is always a count of rows, as in SQLSource 1.5.2.
	CountRows bool `key:"index.counts.rows" default:"false"`
	// The index to begin with, when there is no status file.
	StartFrom string `key:"start.from incremental.value" default:"0"`

	// The folder of the status file.
	StatusDir string `key:"status.file.path" default:"/var/lib/flume" flags:"state identity place path"`
	// The name of the status file.
	StatusName string `key:"status.file.name" flags:"required state identity place"`

	// How long to wait after a query that left no rows unread.
	Delay time.Duration `key:"run.query.delay" default:"10000" unit:"ms" min:"0"`
	// The most rows to ask for at once, or 0 for no limit. They are held in memory.
	MaxRows int `key:"max.rows" default:"10000" unit:"rows" min:"0"`
	// The most events in one transaction.
	BatchSize int `key:"batch.size" default:"100" unit:"events" min:"1"`

	// What separates cells. Only its first character counts.
	Delimiter string `key:"delimiter.entry" default:","`
	// Whether every cell is quoted, or only those that need it.
	Quote bool `key:"enclose.by.quotes" default:"true"`
	// The charset of the bodies.
	Charset charset.Charset `key:"default.charset.resultset" default:"UTF-8"`
}

// Driver is what differs between databases.
type Driver interface {
	// Connector does not connect.
	Connector(u *jdbc.URL) (driver.Connector, error)
	// Parameter returns the marker of a query's nth parameter, counted from 1.
	Parameter(n int) string
	// Page returns the clause that follows a query to choose some of its rows.
	// Ordered says whether the query ends in ORDER BY.
	Page(offset, limit int64, ordered bool) string
}
