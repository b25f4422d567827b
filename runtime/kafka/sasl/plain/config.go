// Package plain is the SASL mechanism PLAIN for Kafka.
package plain

import (
	"context"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/kafka/client"
	"github.com/flumec/flumec/runtime/kafka/internal/jaas"
)

// Config describes a login that sends the password as it is, so use it with SASL_SSL.
//
//flumec:component kafka-sasl PLAIN
//flumec:ignore sasl.kerberos.* -- only GSSAPI uses Kerberos
type Config struct {
	// A PlainLoginModule with username and password. Without it: the KafkaClient
	// section of the file that java.security.auth.login.config names.
	JAAS string `key:"sasl.jaas.config" flags:"secret"`
}

type mechanism struct {
	config  Config
	options jaas.Options
}

// New returns the mechanism.
func New(config Config) client.Mechanism { return &mechanism{config: config} }

func (m *mechanism) Name() string { return "PLAIN" }

func (m *mechanism) Load(properties component.Properties) (err error) {
	m.options, err = jaas.Password(m.config.JAAS, properties)
	return err
}

func (m *mechanism) Authenticate(_ context.Context, _ string, send func([]byte) ([]byte, error)) error {
	_, err := send([]byte("\x00" + m.options["username"] + "\x00" + m.options["password"]))
	return err
}
