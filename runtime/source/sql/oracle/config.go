// Package oracle is the SQL source's driver for Oracle Database.
package oracle

import (
	"database/sql/driver"
	"fmt"
	"net/url"

	ora "github.com/sijms/go-ora/v2"

	"github.com/flumec/flumec/runtime/source/sql"
	"github.com/flumec/flumec/runtime/source/sql/jdbc"
)

// Config describes the driver for jdbc:oracle:thin: URLs, and Oracle 12c or later.
//
//flumec:component sql-driver oracle
type Config struct{}

type dialect struct{}

// New returns the driver.
func New(Config) sql.Driver { return dialect{} }

func (dialect) Connector(u *jdbc.URL) (driver.Connector, error) {
	return ora.NewConnector(address(u)), nil
}

func address(u *jdbc.URL) string {
	a := url.URL{Scheme: "oracle", User: url.UserPassword(u.User, u.Password), Host: u.Address(), Path: "/" + u.Database}
	options := url.Values{"CONNECTION TIMEOUT": {fmt.Sprint(int(u.ConnectTimeout.Seconds()))}}
	if u.Descriptor != "" {
		a.Host = ":0"
		options.Set("connStr", u.Descriptor)
	}
	if u.Instance != "" {
		options.Set("SID", u.Instance)
	}
	if u.TLS != jdbc.Off {
		options.Set("SSL", "true")
	}
	a.RawQuery = options.Encode()
	return a.String()
}

func (dialect) Parameter(n int) string { return fmt.Sprint(":", n) }

func (dialect) Page(offset, limit int64, _ bool) string {
	return fmt.Sprintf("OFFSET %d ROWS FETCH NEXT %d ROWS ONLY", offset, limit)
}
