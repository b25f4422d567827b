package jceks

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/flumec/flumec/runtime/internal/security/keystore/jks"
	"github.com/flumec/flumec/runtime/value/setting"
)

// Provider hands out the keys of one store, which it reads when first asked. It
// is safe for concurrent use.
type Provider struct {
	config Config

	mu    sync.Mutex
	store jks.Store
	keys  map[string][]byte
}

// New returns the provider that config describes.
func New(config Config) *Provider { return &Provider{config: config, keys: map[string][]byte{}} }

// SecretKey returns the key with this alias, which the caller must not change.
func (p *Provider) SecretKey(alias string) ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if key, ok := p.keys[alias]; ok {
		return key, nil
	}
	key, err := p.read(alias)
	if err != nil {
		return nil, fmt.Errorf("key store %s: %w", p.config.KeyStoreFile, err)
	}
	p.keys[alias] = key
	return key, nil
}

func (p *Provider) read(alias string) ([]byte, error) {
	password, err := readPassword(p.config.KeyStorePasswordFile)
	if err != nil {
		return nil, err
	}
	if p.store == nil {
		data, err := os.ReadFile(p.config.KeyStoreFile)
		if err != nil {
			return nil, err
		}
		if p.store, err = jks.Parse(data, password); err != nil {
			return nil, err
		}
	}
	i := slices.IndexFunc(p.config.Keys, func(k Key) bool { return strings.EqualFold(k.Alias, alias) })
	if i < 0 || p.config.Keys[i].PasswordFile == "" {
		return p.store.SecretKey(alias, password)
	}
	own, err := readPassword(p.config.Keys[i].PasswordFile)
	if errors.Is(err, fs.ErrNotExist) { // Flume then tries the store's password.
		if key, keyErr := p.store.SecretKey(alias, password); keyErr == nil {
			return key, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return p.store.SecretKey(alias, own)
}

func readPassword(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("password file: %w", err)
	}
	return setting.Trim(string(data)), nil
}
