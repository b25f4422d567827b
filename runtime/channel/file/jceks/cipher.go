package jceks

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/flumec/flumec/runtime/channel"
)

const (
	formatVersion = 1
	saltSize      = 24
	nonceSize     = 12
	counterSize   = 4
	tagSize       = 16
	keyInfo       = "flumec sealed record 1"

	// saltBudget is how many bytes one derived key seals. Each record counts for
	// at least its tag, so the counter cannot wrap.
	saltBudget = 1 << 30
	// maxDerived is how many derived keys are kept for reading.
	maxDerived = 64
	// minKeySize is that of AES-128.
	minKeySize = 16
)

var errSealed = errors.New("the encrypted record is cut short")

// sealer implements channel.Cipher.
type sealer struct {
	provider *Provider
	alias    string
	secret   []byte

	mu      sync.Mutex
	prefix  []byte // of the records that are sealed now: up to the counter
	aead    cipher.AEAD
	counter uint32
	budget  int
	derived map[string]cipher.AEAD // by prefix
}

// nonces spares an allocation for each record: what AEAD is given escapes.
var nonces = sync.Pool{New: func() any { return new([nonceSize]byte) }}

// Cipher returns a cipher that seals with the key of activeAlias, and unseals
// with whichever key of the store a record names.
func (p *Provider) Cipher(activeAlias string) (channel.Cipher, error) {
	secret, err := p.SecretKey(activeAlias)
	if err != nil {
		return nil, err
	}
	if len(secret) < minKeySize {
		return nil, fmt.Errorf("key %q has %d bits, and needs at least %d", activeAlias, 8*len(secret), 8*minKeySize)
	}
	if len(activeAlias) > math.MaxUint16 {
		return nil, errors.New("the alias of the active key is too long")
	}
	return &sealer{provider: p, alias: activeAlias, secret: secret, derived: map[string]cipher.AEAD{}}, nil
}

func (s *sealer) Seal(dst, plain []byte) []byte {
	s.mu.Lock()
	if s.budget <= 0 {
		s.resalt()
	}
	prefix, aead, counter := s.prefix, s.aead, s.counter
	s.counter++
	s.budget -= len(plain) + tagSize
	s.mu.Unlock()

	start := len(dst)
	dst = binary.BigEndian.AppendUint32(append(dst, prefix...), counter)
	nonce := nonces.Get().(*[nonceSize]byte)
	defer nonces.Put(nonce)
	binary.BigEndian.PutUint32(nonce[nonceSize-counterSize:], counter)
	return aead.Seal(dst, nonce[:], plain, dst[start:])
}

func (s *sealer) resalt() {
	salt := make([]byte, saltSize)
	_, _ = rand.Read(salt) // It never fails.
	s.prefix = binary.BigEndian.AppendUint16([]byte{formatVersion}, uint16(len(s.alias)))
	s.prefix = append(append(s.prefix, s.alias...), salt...)
	s.aead, s.counter, s.budget = derive(s.secret, salt), 0, saltBudget
}

func (s *sealer) Unseal(dst, sealed []byte) ([]byte, error) {
	if len(sealed) < 3 {
		return nil, errSealed
	}
	if sealed[0] != formatVersion {
		return nil, fmt.Errorf("the encrypted record has the unknown version %d", sealed[0])
	}
	saltAt := 3 + int(binary.BigEndian.Uint16(sealed[1:]))
	counterAt := saltAt + saltSize
	textAt := counterAt + counterSize
	if len(sealed) < textAt+tagSize {
		return nil, errSealed
	}
	aead, err := s.lookUp(sealed[:counterAt], sealed[3:saltAt], sealed[saltAt:counterAt])
	if err != nil {
		return nil, err
	}
	nonce := nonces.Get().(*[nonceSize]byte)
	defer nonces.Put(nonce)
	copy(nonce[nonceSize-counterSize:], sealed[counterAt:textAt])
	if dst, err = aead.Open(dst, nonce[:], sealed[textAt:], sealed[:textAt]); err != nil {
		return nil, fmt.Errorf("key %q of %s is not the one that the record was encrypted with, or the record was altered",
			sealed[3:saltAt], s.provider.config.KeyStoreFile)
	}
	return dst, nil
}

func (s *sealer) lookUp(prefix, alias, salt []byte) (cipher.AEAD, error) {
	s.mu.Lock()
	aead := s.derived[string(prefix)]
	s.mu.Unlock()
	if aead != nil {
		return aead, nil
	}
	secret, err := s.provider.SecretKey(string(alias))
	if err != nil {
		return nil, err
	}
	aead = derive(secret, salt)
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.derived) == maxDerived {
		clear(s.derived)
	}
	s.derived[string(prefix)] = aead
	return aead, nil
}

func derive(secret, salt []byte) cipher.AEAD {
	return must(cipher.NewGCM(must(aes.NewCipher(must(hkdf.Key(sha256.New, secret, salt, keyInfo, 32))))))
}

// must is for calls that fail only on sizes, which are constants here.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
