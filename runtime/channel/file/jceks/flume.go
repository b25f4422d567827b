package jceks

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/subtle"
	"fmt"
)

// LogDecrypter returns a function that decrypts, in place, a record that Flume
// wrote with this key and IV.
func (p *Provider) LogDecrypter(alias string, iv []byte) (func(record []byte), error) {
	key, err := p.SecretKey(alias)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("key %q is not an AES key: %w", alias, err)
	}
	if len(iv) != aes.BlockSize {
		return nil, fmt.Errorf("the IV for key %q has %d bytes, not %d", alias, len(iv), aes.BlockSize)
	}
	// Flume starts the counter afresh for each record, so all share one key stream.
	stream := make([]byte, 4096)
	cipher.NewCTR(block, iv).XORKeyStream(stream, stream)
	return func(record []byte) {
		if len(record) <= len(stream) {
			subtle.XORBytes(record, record, stream)
		} else {
			cipher.NewCTR(block, iv).XORKeyStream(record, record)
		}
	}, nil
}
