// Package scram256 is the SASL mechanism SCRAM-SHA-256 for Kafka.
package scram256

import (
	"crypto/sha256"

	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/feature/kafka/internal/scram"
)

// Config describes a login that proves knowledge of a password without sending
// it. It needs a ScramLoginModule with username and password.
//
//flumec:component kafka-sasl SCRAM-SHA-256
type Config struct{}

// New returns the mechanism.
func New(Config) client.Mechanism { return scram.New("SCRAM-SHA-256", sha256.New) }
