package oauthbearer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/feature/kafka/internal/jaas"
)

// separator ends each field of the client's message.
const separator = "\x01"

type mechanism struct {
	config     Config
	endpoint   *endpoint
	extensions string // fields for the client's message

	mu    sync.Mutex
	token token
}

// New returns the mechanism.
func New(config Config) client.Mechanism { return &mechanism{config: config} }

func (m *mechanism) Name() string { return "OAUTHBEARER" }

func (m *mechanism) Load(login client.Login, properties component.Properties) error {
	options, err := jaas.Load(login.JAAS, properties, "OAuthBearerLoginModule")
	if err != nil && !errors.Is(err, jaas.ErrAbsent) {
		return err
	}
	m.extensions = ""
	for _, option := range slices.Sorted(maps.Keys(options)) {
		if name, ok := strings.CutPrefix(option, "extension_"); ok {
			m.extensions += name + "=" + options[option] + separator
		}
	}
	m.endpoint, err = newEndpoint(m.config, options, properties)
	return err
}

func (m *mechanism) Authenticate(ctx context.Context, _ string, send func([]byte) ([]byte, error)) error {
	text, err := m.currentToken(ctx)
	if err != nil {
		return err
	}
	objection, err := send([]byte("n,," + separator + "auth=Bearer " + text + separator + m.extensions + separator))
	if err == nil && len(objection) > 0 {
		_, _ = send([]byte(separator)) // The protocol asks for this, and the answer is a failure.
		err = fmt.Errorf("the broker refuses the token: %.200s", objection)
	}
	if err != nil {
		m.distrustToken() // It may have been revoked.
	}
	return err
}

// currentToken replaces a token that is getting old. While the endpoint fails, it makes do.
func (m *mechanism) currentToken(ctx context.Context) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Now().Before(m.token.replaceAt) {
		return m.token.text, nil
	}
	fresh, err := m.endpoint.token(ctx)
	if err == nil {
		m.token = fresh
	} else if !time.Now().Before(m.token.expires) {
		return "", fmt.Errorf("no token from %s: %w", m.endpoint.url.Redacted(), err)
	}
	return m.token.text, nil
}

func (m *mechanism) distrustToken() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.token.replaceAt = time.Time{}
}
