package metastore

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/flumec/flumec/runtime/internal/security/kerberos"
	"github.com/flumec/flumec/runtime/internal/wire/thrift"
)

// authenticate runs SASL's GSSAPI on a new connection, whose messages are framed from then on.
func (c *Client) authenticate(address string) error {
	principal, _, _ := strings.Cut(c.options.Principal, "@")
	service, host, _ := strings.Cut(principal, "/")
	if host == "_HOST" {
		host, _, _ = net.SplitHostPort(address) // It has been dialled.
	}
	exchange, token, err := c.options.Login.Start(service, host)
	if err != nil {
		return err
	}
	if err := c.negotiate(exchange, token); err != nil {
		c.options.Login.Forget() // The ticket may be for a key that has been replaced.
		return fmt.Errorf("kerberos: %w", err)
	}
	c.in = &unframer{io.LimitedReader{R: c.in}}
	return nil
}

func (c *Client) negotiate(exchange *kerberos.Exchange, token []byte) error {
	if err := errors.Join(thrift.WriteStep(c.conn, thrift.Start, []byte("GSSAPI")), thrift.WriteStep(c.conn, thrift.OK, token)); err != nil {
		return err
	}
	_, challenge, err := thrift.ReadStep(c.in)
	if err == nil {
		token, err = exchange.Finish(challenge)
	}
	if err == nil {
		err = thrift.WriteStep(c.conn, thrift.Complete, token)
	}
	if err == nil {
		_, _, err = thrift.ReadStep(c.in)
	}
	return err
}

// unframer reads frames without their lengths.
type unframer struct{ frame io.LimitedReader }

func (u *unframer) Read(p []byte) (int, error) {
	for u.frame.N == 0 {
		var size [4]byte
		if _, err := io.ReadFull(u.frame.R, size[:]); err != nil {
			return 0, err
		}
		u.frame.N = int64(binary.BigEndian.Uint32(size[:]))
	}
	return u.frame.Read(p)
}
