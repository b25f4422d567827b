package jks

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"crypto/md5"
	"crypto/sha1"
	"crypto/subtle"
	"encoding/asn1"
	"fmt"
	"slices"
	"strings"
)

// The two ways in which a key is protected.
const (
	oidJKS   = "1.3.6.1.4.1.42.2.17.1.1"
	oidJCEKS = "1.3.6.1.4.1.42.2.19.1"
)

// maxRounds is the most work that Java lets a file ask for.
const maxRounds = 5_000_000

// PrivateKey decrypts the key of a PrivateKey entry, and returns it in PKCS #8.
func (e Entry) PrivateKey(password string) ([]byte, error) {
	var info struct {
		Algorithm struct {
			ID         asn1.ObjectIdentifier
			Parameters asn1.RawValue `asn1:"optional"`
		}
		Data []byte
	}
	if _, err := asn1.Unmarshal(e.protected, &info); err != nil {
		return nil, errDamaged
	}
	switch id := info.Algorithm.ID.String(); id {
	case oidJKS:
		return unmask(info.Data, wide(password))
	case oidJCEKS:
		key, err := decrypt(info.Data, info.Algorithm.Parameters.FullBytes, password)
		if err != nil {
			return nil, err
		}
		// Now and then a wrong password yields valid padding.
		if rest, err := asn1.Unmarshal(key, new(asn1.RawValue)); err != nil || len(rest) > 0 {
			return nil, ErrKeyPassword
		}
		return key, nil
	default:
		return nil, fmt.Errorf("the key is protected by the unknown algorithm %s", id)
	}
}

// SecretKey decrypts the secret key of this alias, and returns its bytes.
func (s Store) SecretKey(alias, password string) ([]byte, error) {
	e, ok := s.Find(SecretKey, alias)
	if !ok {
		return nil, fmt.Errorf("there is no secret key %q, only %q", alias, s.Aliases(SecretKey))
	}
	if algorithm := string(e.sealed["sealAlg"]); !strings.EqualFold(algorithm, "PBEWithMD5AndTripleDES") {
		return nil, fmt.Errorf("key %q is protected by the unknown algorithm %q", alias, algorithm)
	}
	plain, err := decrypt(e.sealed["encryptedContent"], e.sealed["encodedParams"], password)
	if err != nil {
		return nil, fmt.Errorf("key %q: %w", alias, err)
	}
	r := &reader{data: plain}
	fields := readObject(r)
	key, ok := fields["key"] // of a SecretKeySpec
	if !ok {
		key, ok = fields["encoded"] // of a KeyRep
	}
	if r.bad || !ok {
		return nil, fmt.Errorf("key %q: %w", alias, ErrKeyPassword)
	}
	return key, nil
}

// unmask undoes the protection of JKS: a seed, the key masked with a chain of
// SHA-1 digests, and a digest of the key.
func unmask(data, password []byte) ([]byte, error) {
	if len(data) < 2*sha1.Size {
		return nil, errDamaged
	}
	mask, check := data[:sha1.Size], data[len(data)-sha1.Size:]
	key := bytes.Clone(data[sha1.Size : len(data)-sha1.Size])
	for part := range slices.Chunk(key, sha1.Size) {
		mask = sum(password, mask)
		subtle.XORBytes(part, part, mask)
	}
	if !bytes.Equal(check, sum(password, key)) {
		return nil, ErrKeyPassword
	}
	return key, nil
}

// decrypt undoes PBEWithMD5AndTripleDES, the protection of JCEKS. Each half of
// the salt yields half of the key and the IV.
func decrypt(data, parameters []byte, password string) ([]byte, error) {
	var p struct {
		Salt   []byte
		Rounds int
	}
	_, err := asn1.Unmarshal(parameters, &p)
	if err != nil || len(p.Salt) != 8 || p.Rounds < 1 || p.Rounds > maxRounds {
		return nil, errDamaged
	}
	salt := bytes.Clone(p.Salt)
	if bytes.Equal(salt[:4], salt[4:]) {
		slices.Reverse(salt[:4])
	}
	var derived []byte
	for half := range slices.Chunk(salt, 4) {
		digest := md5.Sum(append(half, password...))
		input := append(make([]byte, md5.Size), password...)
		for range p.Rounds - 1 {
			copy(input, digest[:])
			digest = md5.Sum(input)
		}
		derived = append(derived, digest[:]...)
	}
	block, err := des.NewTripleDESCipher(derived[:24])
	if err != nil {
		return nil, err
	}
	return DecryptCBC(block, derived[24:], data)
}

// DecryptCBC decrypts a key that was padded as in PKCS #5.
func DecryptCBC(block cipher.Block, iv, data []byte) ([]byte, error) {
	if size := block.BlockSize(); len(iv) != size || len(data) == 0 || len(data)%size != 0 {
		return nil, errDamaged
	}
	plain := make([]byte, len(data))
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(plain, data)
	pad := plain[len(plain)-1:]
	key, ok := bytes.CutSuffix(plain, bytes.Repeat(pad, int(pad[0])))
	if !ok || pad[0] == 0 {
		return nil, ErrKeyPassword
	}
	return key, nil
}
