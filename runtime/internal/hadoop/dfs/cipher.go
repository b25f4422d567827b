package dfs

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/des"
	"crypto/rc4"
	"encoding/binary"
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
	offers := strings.Split(offered, ",")
	for _, name := range []string{tripleDES, arcFour} {
		acceptable := asked == "" || strings.EqualFold(asked, name)
		if acceptable && slices.Contains(offers, name) {
			return name, nil
		}
	}
	return "", fmt.Errorf("it offers the ciphers %q, and dfs.encrypt.data.transfer.algorithm is %q; only 3des and rc4 are supported", offered, asked)
}

// digestCipher encrypts or decrypts the messages of one direction. Each message goes
// on from the state that the one before has left.
type digestCipher struct {
	crypt     func(dst, src []byte)
	blockSize int // 1 if there is no padding
}

// newDigestCipher takes a key of 16 bytes.
func newDigestCipher(name string, key []byte, encrypts bool) *digestCipher {
	if name == arcFour {
		stream, _ := rc4.NewCipher(key) // The size is valid.
		return &digestCipher{crypt: stream.XORKeyStream, blockSize: 1}
	}
	// RFC 2831: two keys of seven bytes, and the last eight bytes as the IV.
	first, second, iv := desKey(key[:7]), desKey(key[7:14]), key[8:]
	block, _ := des.NewTripleDESCipher(slices.Concat(first, second, first)) // The size is valid.
	mode := cipher.NewCBCDecrypter(block, iv)
	if encrypts {
		mode = cipher.NewCBCEncrypter(block, iv)
	}
	return &digestCipher{crypt: mode.CryptBlocks, blockSize: des.BlockSize}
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

// newCTR returns the AES key stream from an offset on.
func newCTR(key, iv []byte, offset int64) (cipher.Stream, error) {
	block, err := aes.NewCipher(key)
	if err != nil || len(iv) != aes.BlockSize {
		return nil, errMalformed
	}
	// The counter is the IV plus the whole blocks before the offset, as one big-endian number.
	counter := slices.Clone(iv)
	carry := uint64(offset / aes.BlockSize)
	for i := len(counter) - 1; i >= 0; i-- {
		carry += uint64(counter[i])
		counter[i] = byte(carry)
		carry >>= 8
	}
	stream := cipher.NewCTR(block, counter)

	skipped := make([]byte, offset%aes.BlockSize)
	stream.XORKeyStream(skipped, skipped)
	return stream, nil
}

// appendXOR appends p, encrypted by the next bytes of a key stream.
func appendXOR(dst, p []byte, stream cipher.Stream) []byte {
	start := len(dst)
	dst = slices.Grow(dst, len(p))[:start+len(p)]
	stream.XORKeyStream(dst[start:], p)
	return dst
}
