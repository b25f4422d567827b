// Package plain is the SASL mechanism PLAIN for Kafka.
package plain

import (
	"context"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/feature/kafka/internal/jaas"
)

// Config describes a login that sends the password as it is, so use it with
// SASL_SSL. It needs a PlainLoginModule with username and password.
//
//flumec:component kafka-sasl PLAIN
type Config struct{}

type mechanism struct {
	options jaas.Options
}

// New returns the mechanism.
func New(Config) client.Mechanism { return &mechanism{} }

func (m *mechanism) Name() string { return "PLAIN" }

func (m *mechanism) Load(login client.Login, properties component.Properties) (err error) {
	m.options, err = jaas.Password(login.JAAS, properties)
	return err
}

func (m *mechanism) Authenticate(_ context.Context, _ string, send func([]byte) ([]byte, error)) error {
	_, err := send([]byte("\x00" + m.options["username"] + "\x00" + m.options["password"]))
	return err
}
