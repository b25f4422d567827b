// Package scram is the SCRAM mechanisms, whatever their hash.
package scram

import (
	"context"
	"errors"
	"fmt"

	"github.com/xdg-go/scram"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/feature/kafka/internal/jaas"
)

type mechanism struct {
	name   string
	hash   scram.HashGeneratorFcn
	client *scram.Client
}

// New returns the mechanism of that name.
func New(name string, hash scram.HashGeneratorFcn) client.Mechanism {
	return &mechanism{name: name, hash: hash}
}

func (m *mechanism) Name() string { return m.name }

func (m *mechanism) Load(login client.Login, properties component.Properties) error {
	options, err := jaas.Password(login.JAAS, properties)
	if err != nil {
		return err
	}
	if options.Is("tokenauth") {
		return errors.New("the JAAS option tokenauth asks for a delegation token, which is not supported")
	}
	// Kafka hashes the password as it is, without SASLprep.
	m.client, err = m.hash.NewClientUnprepped(options["username"], options["password"], "")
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
		challenge, err = send([]byte(message))
		if err != nil {
			return err
		}
	}
}
