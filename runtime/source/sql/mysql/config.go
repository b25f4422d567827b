// Package mysql is the SQL source's driver for MySQL and MariaDB.
package mysql

import (
	"crypto/tls"
	"crypto/x509"
	"database/sql/driver"
	"fmt"
	"os"

	"github.com/go-sql-driver/mysql"

	"github.com/flumec/flumec/runtime/source/sql"
	"github.com/flumec/flumec/runtime/source/sql/jdbc"
)

// Config describes the driver for jdbc:mysql: and jdbc:mariadb: URLs.
//
//flumec:component sql-driver mysql mariadb
type Config struct{}

type dialect struct{}

// New returns the driver.
func New(Config) sql.Driver { return dialect{} }

func (dialect) Connector(u *jdbc.URL) (driver.Connector, error) {
	c := mysql.NewConfig()
	c.Net, c.Addr, c.DBName, c.User, c.Passwd = "tcp", u.Address(), u.Database, u.User, u.Password
	c.Timeout, c.Logger = u.ConnectTimeout, &mysql.NopLogger{}
	if u.TLS != jdbc.Off {
		c.TLS = &tls.Config{ServerName: u.Host, InsecureSkipVerify: u.TLS < jdbc.VerifyCA}
		c.AllowFallbackToPlaintext = u.TLS == jdbc.Preferred
	}
	if u.TLS >= jdbc.VerifyCA && u.RootCert != "" {
		pem, err := os.ReadFile(u.RootCert)
		if err != nil {
			return nil, fmt.Errorf("serverSslCert: %w", err)
		}
		if c.TLS.RootCAs = x509.NewCertPool(); !c.TLS.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("serverSslCert: %s holds no PEM certificate", u.RootCert)
		}
	}
	if err := c.Apply(mysql.TinyInt1IsBool(u.TinyIntIsBool)); err != nil {
		return nil, err
	}
	return mysql.NewConnector(c)
}

func (dialect) Parameter(int) string { return "?" }

func (dialect) Page(offset, limit int64, _ bool) string {
	return fmt.Sprintf("LIMIT %d OFFSET %d", limit, offset)
}
