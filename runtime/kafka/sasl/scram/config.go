// Package scram is the SASL mechanisms SCRAM-SHA-256 and SCRAM-SHA-512 for Kafka.
package scram

import (
	"context"
	"errors"
	"fmt"

	"github.com/xdg-go/scram"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/kafka/client"
	"github.com/flumec/flumec/runtime/kafka/internal/jaas"
)

// Config describes a login that proves knowledge of a password without sending it.
//
//flumec:component kafka-sasl SCRAM-SHA-256 SCRAM-SHA-512
//flumec:ignore sasl.kerberos.* -- only GSSAPI uses Kerberos
type Config struct {
	// The hash that the broker keeps the password under.
	Mechanism string `key:"sasl.mechanism" oneof:"SCRAM-SHA-256 SCRAM-SHA-512"`
	// A ScramLoginModule with username and password. Without it: the KafkaClient
	// section of the file that java.security.auth.login.config names.
	JAAS string `key:"sasl.jaas.config" flags:"secret"`
}

type mechanism struct {
	config Config
	client *scram.Client
}

// New returns the mechanism.
func New(config Config) client.Mechanism { return &mechanism{config: config} }

func (m *mechanism) Name() string { return m.config.Mechanism }

func (m *mechanism) Load(properties component.Properties) error {
	options, err := jaas.Password(m.config.JAAS, properties)
	if err != nil {
		return err
	}
	if options.Is("tokenauth") {
		return errors.New("the JAAS option tokenauth asks for a delegation token, which is not supported")
	}
	hash := scram.SHA256
	if m.config.Mechanism == "SCRAM-SHA-512" {
		hash = scram.SHA512
	}
	// Kafka hashes the password as it is, without SASLprep.
	m.client, err = hash.NewClientUnprepped(options["username"], options["password"], "")
	return err
}

func (m *mechanism) Authenticate(_ context.Context, _ string, send func([]byte) ([]byte, error)) error {
	conversation := m.client.NewConversation()
	for challenge := []byte(nil); ; {
		message, err := conversation.Step(string(challenge))
		if err != nil {
			return fmt.Errorf("the broker's answer: %w", err)
		}
		if conversation.Done() {
			return nil
		}
		if challenge, err = send([]byte(message)); err != nil {
			return err
		}
	}
}
