package dfs

import (
	"crypto/cipher"
	"crypto/des"
	"crypto/rc4"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The ciphers of DIGEST-MD5 that a site may ask for. Datanodes demand one. Where they
// are set up for AES, it carries only the AES keys.
const (
	tripleDES = "3des"
	arcFour   = "rc4"
)

// chooseCipher picks among those that a datanode offers. Like Java, it takes 3DES
// unless the site asks for RC4.
func chooseCipher(offered, asked string) (string, error) {
	acceptable := []string{strings.ToLower(asked)}
	if asked == "" {
		acceptable = []string{tripleDES, arcFour}
	}
	for _, name := range acceptable {
		if (name == tripleDES || name == arcFour) && slices.Contains(strings.Split(offered, ","), name) {
			return name, nil
		}
	}
	return "", fmt.Errorf("it offers the ciphers %q, and dfs.encrypt.data.transfer.algorithm is %q; only 3des and rc4 are supported", offered, asked)
}

// sealing encrypts or decrypts the messages of one direction, in place.
type sealing struct {
	crypt     func(dst, src []byte)
	blockSize int // 1 if there is no padding
}

// newSealing takes a key of 16 bytes.
func newSealing(name string, key []byte, encrypts bool) *sealing {
	if name == arcFour {
		stream, _ := rc4.NewCipher(key) // The size is valid.
		return &sealing{crypt: stream.XORKeyStream, blockSize: 1}
	}
	// RFC 2831: two keys of seven bytes, and the last eight bytes as the IV.
	first, second := desKey(key[:7]), desKey(key[7:14])
	block, _ := des.NewTripleDESCipher(slices.Concat(first, second, first)) // The size is valid.
	mode := cipher.NewCBCDecrypter(block, key[8:])
	if encrypts {
		mode = cipher.NewCBCEncrypter(block, key[8:])
	}
	return &sealing{crypt: mode.CryptBlocks, blockSize: des.BlockSize}
}

// desKey spreads 56 bits over eight bytes. DES ignores the last bit of each.
func desKey(seven []byte) []byte {
	bits := binary.BigEndian.Uint64(append([]byte{0}, seven...))
	key := make([]byte, 8)
	for i := range key {
		key[i] = byte(bits>>(49-7*i)) << 1
	}
	return key
}

// checkAES fails if a datanode's CipherOptionProto is weaker than the site asks for.
func (who credentials) checkAES(option message, keyBits int) error {
	switch {
	case who.aesBits == 0:
		return nil
	case option == nil:
		return errors.New("it does not offer AES, and dfs.encrypt.data.transfer.cipher.suites asks for it")
	case int64(keyBits) < who.aesBits:
		return fmt.Errorf("its AES key has %d bits, and dfs.encrypt.data.transfer.cipher.key.bitlength is %d", keyBits, who.aesBits)
	}
	return nil
}
