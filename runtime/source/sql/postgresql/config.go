// Package postgresql is the SQL source's driver for PostgreSQL.
package postgresql

import (
	"database/sql/driver"
	"fmt"
	"net/url"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/flumec/flumec/runtime/source/sql"
	"github.com/flumec/flumec/runtime/source/sql/jdbc"
)

// Config describes the driver for jdbc:postgresql: URLs.
//
//flumec:component sql-driver postgresql
type Config struct{}

type dialect struct{}

// New returns the driver.
func New(Config) sql.Driver { return dialect{} }

var modes = [...]string{jdbc.Off: "disable", jdbc.Preferred: "prefer", jdbc.Required: "require", jdbc.VerifyCA: "verify-ca", jdbc.VerifyFull: "verify-full"}

func (dialect) Connector(u *jdbc.URL) (driver.Connector, error) {
	// A large table's scan may otherwise start midway, which makes a row count meaningless.
	options := url.Values{"sslmode": {modes[u.TLS]}, "synchronize_seqscans": {"off"}}
	for name, value := range map[string]string{"sslrootcert": u.RootCert, "search_path": u.Schema} {
		if value != "" {
			options.Set(name, value)
		}
	}
	if u.TLS == jdbc.VerifyCA && u.RootCert == "" && !hasOwnAuthority() {
		// Anyone can get a certificate from an authority that the system trusts.
		options.Set("sslmode", modes[jdbc.VerifyFull])
	}
	address := url.URL{Scheme: "postgres", Host: u.Address(), Path: "/" + u.Database, RawQuery: options.Encode()}
	c, err := pgx.ParseConfig(address.String())
	if err != nil {
		return nil, err
	}
	c.User, c.Password, c.ConnectTimeout = u.User, u.Password, u.ConnectTimeout
	c.DefaultQueryExecMode = pgx.QueryExecModeExec // No query is run twice, so none is worth preparing.
	return stdlib.GetConnector(*c), nil
}

// hasOwnAuthority reports whether the library will find a root certificate where PostgreSQL's clients keep one.
func hasOwnAuthority() bool {
	c, err := pgx.ParseConfig("postgres://localhost/?sslmode=verify-full")
	return err == nil && c.TLSConfig != nil && c.TLSConfig.RootCAs != nil
}

func (dialect) Parameter(n int) string { return fmt.Sprint("$", n) }

func (dialect) Page(offset, limit int64, _ bool) string {
	return fmt.Sprintf("LIMIT %d OFFSET %d", limit, offset)
}
