// Package gssapi is Kerberos for Kafka.
package gssapi

import (
	"cmp"
	"context"
	"errors"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/feature/kafka/internal/jaas"
	"github.com/flumec/flumec/runtime/internal/security/kerberos"
)

// Config describes a login through Kerberos. It needs a Krb5LoginModule with
// keyTab and principal, or with useTicketCache. Tickets are renewed, and a keytab
// or ticket cache that changes is read again.
//
//flumec:component kafka-sasl GSSAPI
//flumec:warn sasl.kerberos.kinit.cmd -- no command is run: the agent renews the ticket cache itself
//flumec:warn sasl.kerberos.ticket.renew.* sasl.kerberos.min.time.before.relogin -- a ticket cache is renewed when half of its ticket's life has passed
type Config struct{}

type mechanism struct {
	service string
	login   *kerberos.Login
}

// New returns the mechanism.
func New(Config) client.Mechanism { return &mechanism{} }

func (m *mechanism) Name() string { return "GSSAPI" }

func (m *mechanism) Load(login client.Login, properties component.Properties) error {
	options, err := jaas.Load(login.JAAS, properties, "Krb5LoginModule")
	if err != nil {
		return err
	}
	m.service = cmp.Or(login.Service, options["serviceName"])
	if m.service == "" {
		return errors.New("GSSAPI needs sasl.kerberos.service.name, which is usually kafka")
	}
	id := kerberos.Identity{Principal: options["principal"], TicketCache: options["ticketCache"]}
	switch {
	case options.Is("useKeyTab") && id.Principal != "" && options["keyTab"] != "":
		id.Keytab = options["keyTab"]
	case !options.Is("useTicketCache"):
		return errors.New("the Krb5LoginModule needs useKeyTab=true with keyTab and principal, or useTicketCache=true")
	}
	m.login, err = kerberos.New(id, properties)
	return err
}

func (m *mechanism) Authenticate(ctx context.Context, host string, send func([]byte) ([]byte, error)) error {
	var (
		exchange *kerberos.Exchange
		message  []byte
		started  = make(chan error, 1)
	)
	go func() { // A call to the KDC cannot be interrupted.
		var err error
		exchange, message, err = m.login.Start(m.service, host)
		started <- err
	}()
	select {
	case err := <-started:
		if err != nil {
			return err
		}
	case <-ctx.Done():
		return errors.New("the KDC has not answered")
	}

	challenge, err := send(message)
	if err == nil {
		message, err = exchange.Finish(challenge)
	}
	if err == nil {
		_, err = send(message)
	}
	if err != nil {
		m.login.Forget() // The broker's own key may have been rotated.
	}
	return err
}
