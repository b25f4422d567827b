package kerberosserver

import (
	"errors"
	"fmt"
	"io"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/rpc"
	"github.com/flumec/flumec/runtime/feature/rpc/internal/principal"
	"github.com/flumec/flumec/runtime/internal/security/kerberos"
	"github.com/flumec/flumec/runtime/internal/wire/thrift"
)

type server struct {
	config  Config
	service *kerberos.Service
}

// New returns Kerberos for a source.
func New(c Config) rpc.Authenticator { return &server{config: c} }

func (s *server) Load(component.Properties) error {
	name, err := principal.Expand(s.config.Principal)
	if err == nil {
		s.service, err = kerberos.NewService(name, s.config.Keytab)
	}
	return err
}

func (s *server) Authenticate(conn io.ReadWriter) error {
	if err := s.exchange(conn); err != nil {
		_ = thrift.WriteStep(conn, thrift.Bad, []byte("Kerberos authentication failed")) // The reason is for our log.
		return fmt.Errorf("kerberos: %w", err)
	}
	return thrift.WriteStep(conn, thrift.Complete, nil)
}

func (s *server) exchange(conn io.ReadWriter) error {
	step, token, err := thrift.ReadStep(conn)
	if err != nil {
		return err
	}
	if step != thrift.Start || string(token) != "GSSAPI" {
		return errors.New("the sender does not ask for GSSAPI")
	}
	if _, token, err = thrift.ReadStep(conn); err != nil {
		return err
	}
	return s.service.Accept(token, func(challenge []byte) ([]byte, error) {
		if err := thrift.WriteStep(conn, thrift.OK, challenge); err != nil {
			return nil, err
		}
		_, response, err := thrift.ReadStep(conn)
		return response, err
	})
}
