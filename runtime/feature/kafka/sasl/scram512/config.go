// Package scram512 is the SASL mechanism SCRAM-SHA-512 for Kafka.
package scram512

import (
	"crypto/sha512"

	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/feature/kafka/internal/scram"
)

// Config describes a login that proves knowledge of a password without sending
// it. It needs a ScramLoginModule with username and password.
//
//flumec:component kafka-sasl SCRAM-SHA-512
type Config struct{}

// New returns the mechanism.
func New(Config) client.Mechanism { return scram.New("SCRAM-SHA-512", sha512.New) }
