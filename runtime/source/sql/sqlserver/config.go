// Package sqlserver is the SQL source's driver for Microsoft SQL Server.
package sqlserver

import (
	"database/sql/driver"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/flumec/flumec/runtime/source/sql"
	"github.com/flumec/flumec/runtime/source/sql/jdbc"
)

// Config describes the driver for jdbc:sqlserver: URLs, and SQL Server 2012 or later.
//
//flumec:component sql-driver sqlserver
type Config struct{}

type dialect struct{}

// New returns the driver.
func New(Config) sql.Driver { return dialect{} }

func (dialect) Connector(u *jdbc.URL) (driver.Connector, error) {
	c, err := settings(u)
	if err != nil {
		return nil, err
	}
	return mssql.NewConnectorConfig(c), nil
}

func settings(u *jdbc.URL) (msdsn.Config, error) {
	options := url.Values{
		"database":               {u.Database},
		"encrypt":                {strconv.FormatBool(u.TLS >= jdbc.Required)}, // With false, the login is still encrypted.
		"trustservercertificate": {strconv.FormatBool(u.TLS < jdbc.VerifyCA)},
		"guid conversion":        {"true"},
	}
	address := url.URL{Scheme: "sqlserver", Host: strings.TrimSuffix(u.Address(), ":"), Path: u.Instance, RawQuery: options.Encode()}
	c, err := msdsn.Parse(address.String())
	c.User, c.Password, c.DialTimeout = u.User, u.Password, u.ConnectTimeout
	return c, err
}

func (dialect) Parameter(n int) string { return fmt.Sprint("@p", n) }

func (dialect) Page(offset, limit int64, ordered bool) string {
	page := fmt.Sprintf("OFFSET %d ROWS FETCH NEXT %d ROWS ONLY", offset, limit)
	if !ordered {
		return "ORDER BY (SELECT NULL) " + page
	}
	return page
}
