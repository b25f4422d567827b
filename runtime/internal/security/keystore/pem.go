package keystore

import (
	"bytes"
	"crypto"
	"crypto/aes"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"hash"
	"strings"

	"github.com/flumec/flumec/runtime/internal/security/keystore/jks"
)

const pemBegin = "-----BEGIN "

var errPEMCipher = errors.New("its key is encrypted in an old way: convert it with openssl pkcs8 -topk8 -v2 aes256")

func isPEM(data []byte) bool { return bytes.Contains(data, []byte(pemBegin)) }

// pemBlocks needs no line breaks, as pem.Decode does: a value in a properties
// file has lost them.
func pemBlocks(data []byte) ([]pem.Block, error) {
	var blocks []pem.Block
	for _, text := range strings.Split(string(data), pemBegin)[1:] {
		label, text, _ := strings.Cut(text, "-----")
		text, _, ended := strings.Cut(text, "-----END ")
		if strings.Contains(text, "DEK-Info:") {
			return nil, errPEMCipher
		}
		der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		if err != nil || !ended {
			return nil, errors.New("one of its PEM blocks is cut short or damaged")
		}
		blocks = append(blocks, pem.Block{Type: label, Bytes: der})
	}
	return blocks, nil
}

func pemTrusted(data []byte) ([]*x509.Certificate, error) {
	blocks, err := pemBlocks(data)
	var trusted []*x509.Certificate
	for _, b := range blocks {
		if b.Type == "CERTIFICATE" {
			trusted = appendUsable(trusted, b.Bytes)
		}
	}
	return trusted, err
}

func pemIdentity(data []byte, password string) (Identity, error) {
	blocks, err := pemBlocks(data)
	if err != nil {
		return Identity{}, err
	}
	var key crypto.PrivateKey
	var chain []byte
	for _, b := range blocks {
		switch {
		case b.Type == "CERTIFICATE":
			chain = append(chain, b.Bytes...)
		case !strings.HasSuffix(b.Type, "PRIVATE KEY"):
		case key != nil:
			return Identity{}, errSeveralKeys
		default:
			if key, err = pemKey(b, password); err != nil {
				return Identity{}, err
			}
		}
	}
	if key == nil {
		return Identity{}, errNoKey
	}
	certificates, err := x509.ParseCertificates(chain)
	if err != nil {
		return Identity{}, err
	}
	return identity(key, certificates)
}

func pemKey(b pem.Block, password string) (crypto.PrivateKey, error) {
	switch b.Type {
	case "RSA PRIVATE KEY":
		return x509.ParsePKCS1PrivateKey(b.Bytes)
	case "EC PRIVATE KEY":
		return x509.ParseECPrivateKey(b.Bytes)
	case "ENCRYPTED PRIVATE KEY":
		return decryptPKCS8(b.Bytes, password)
	}
	return x509.ParsePKCS8PrivateKey(b.Bytes)
}

// The parts of PBES2 (RFC 8018) that OpenSSL uses, by object identifier.
var (
	pbes2Hashes = map[string]func() hash.Hash{
		"": sha1.New, "1.2.840.113549.2.7": sha1.New, "1.2.840.113549.2.9": sha256.New, "1.2.840.113549.2.11": sha512.New,
	}
	pbes2KeySizes = map[string]int{
		"2.16.840.1.101.3.4.1.2": 16, "2.16.840.1.101.3.4.1.22": 24, "2.16.840.1.101.3.4.1.42": 32,
	}
)

func decryptPKCS8(der []byte, password string) (crypto.PrivateKey, error) {
	var info struct {
		Algorithm struct {
			ID    asn1.ObjectIdentifier
			PBES2 struct {
				Derivation struct {
					ID     asn1.ObjectIdentifier
					PBKDF2 struct {
						Salt   []byte
						Rounds int
						Size   int                      `asn1:"optional"`
						Hash   pkix.AlgorithmIdentifier `asn1:"optional"`
					}
				}
				Cipher struct {
					ID asn1.ObjectIdentifier
					IV []byte
				}
			}
		}
		Data []byte
	}
	_, err := asn1.Unmarshal(der, &info)
	derivation, scheme := info.Algorithm.PBES2.Derivation.PBKDF2, info.Algorithm.PBES2.Cipher
	newHash, size := pbes2Hashes[derivation.Hash.Algorithm.String()], pbes2KeySizes[scheme.ID.String()]
	if err != nil || newHash == nil || size == 0 {
		return nil, errPEMCipher
	}
	secret, err := pbkdf2.Key(newHash, password, derivation.Salt, derivation.Rounds, size)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(secret)
	if err != nil {
		return nil, err
	}
	plain, err := jks.DecryptCBC(block, scheme.IV, info.Data)
	if err != nil {
		return nil, err
	}
	key, err := x509.ParsePKCS8PrivateKey(plain)
	if err != nil {
		return nil, jks.ErrKeyPassword
	}
	return key, nil
}
