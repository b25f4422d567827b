package kerberosclient

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/rpc"
	"github.com/flumec/flumec/runtime/feature/rpc/internal/principal"
	"github.com/flumec/flumec/runtime/internal/security/kerberos"
	"github.com/flumec/flumec/runtime/internal/wire/thrift"
)

type client struct {
	config        Config
	login         *kerberos.Login
	service, host string
}

// New returns Kerberos for a sink.
func New(c Config) rpc.Authenticator { return &client{config: c} }

func (c *client) Load(properties component.Properties) error {
	own, err := principal.Expand(c.config.Principal)
	if err != nil {
		return err
	}
	server, err := principal.Expand(c.config.ServerPrincipal)
	if err != nil {
		return err
	}
	server, _, _ = strings.Cut(server, "@")
	if c.service, c.host, _ = strings.Cut(server, "/"); c.host == "" {
		return fmt.Errorf("server-principal %q must be of the form service/host@REALM", c.config.ServerPrincipal)
	}
	c.login, err = kerberos.New(kerberos.Identity{Principal: own, Keytab: c.config.Keytab}, properties)
	return err
}

func (c *client) Authenticate(conn io.ReadWriter) error {
	exchange, token, err := c.login.Start(c.service, c.host)
	if err != nil {
		return err
	}
	if err := finish(conn, exchange, token); err != nil {
		c.login.Forget() // The service's key may have changed since the ticket was issued.
		return fmt.Errorf("kerberos: %w", err)
	}
	return nil
}

func finish(conn io.ReadWriter, exchange *kerberos.Exchange, token []byte) error {
	if err := errors.Join(thrift.WriteStep(conn, thrift.Start, []byte("GSSAPI")), thrift.WriteStep(conn, thrift.OK, token)); err != nil {
		return err
	}
	_, challenge, err := thrift.ReadStep(conn)
	if err != nil {
		return err
	}
	if token, err = exchange.Finish(challenge); err != nil {
		return err
	}
	if err := thrift.WriteStep(conn, thrift.Complete, token); err != nil {
		return err
	}
	step, _, err := thrift.ReadStep(conn)
	if err == nil && step != thrift.Complete {
		return errors.New("the server did not end the exchange")
	}
	return err
}
