package kerberos

import (
	"bytes"
	"crypto/hmac"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/crypto/etype"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
)

// Protection is what a SASL security layer does for messages.
type Protection byte

// The protections, numbered as in RFC 4752.
const (
	Authentication Protection = 1 << iota
	Integrity
	Privacy
)

// The header of a wrap token (RFC 4121).
const (
	headerSize   = 16
	fromAcceptor = 1
	sealed       = 2
)

var errToken = errors.New("a message from the server fails its kerberos check")

// Layer protects messages. Wrap and Unwrap may each be used by one goroutine.
type Layer struct {
	Protection Protection

	key            []byte
	etype          etype.EType
	sent, expected uint64
}

// Protect is Finish with a security layer: the first of wanted that the server offers.
func (x *Exchange) Protect(challenge []byte, wanted []Protection) (*Layer, []byte, error) {
	e, err := crypto.GetEtype(x.key.KeyType)
	if err != nil || len(challenge) < headerSize {
		return nil, nil, errToken
	}
	l := &Layer{Protection: Integrity, key: x.key.KeyValue, etype: e, expected: binary.BigEndian.Uint64(challenge[8:])}
	offer, err := l.Unwrap(challenge)
	if err != nil || len(offer) != 4 {
		return nil, nil, errors.New("the server could not prove its kerberos identity")
	}
	i := slices.IndexFunc(wanted, func(p Protection) bool { return offer[0]&byte(p) != 0 })
	if i < 0 {
		return nil, nil, errors.New("the server does not offer the protection that is configured")
	}
	answer, err := l.Wrap([]byte{byte(wanted[i]), 0xff, 0xff, 0xff})
	l.Protection = wanted[i]
	return l, answer, err
}

// Wrap returns the token for a message.
func (l *Layer) Wrap(message []byte) ([]byte, error) {
	header := binary.BigEndian.AppendUint64([]byte{5, 4, 0, 0xff, 0, 0, 0, 0}, l.sent)
	l.sent++
	if l.Protection == Privacy {
		header[2] = sealed
		_, secret, err := l.etype.EncryptMessage(l.key, slices.Concat(message, header), keyusage.GSSAPI_INITIATOR_SEAL)
		return append(header, secret...), err
	}
	sum, err := l.etype.GetChecksumHash(l.key, slices.Concat(message, header), keyusage.GSSAPI_INITIATOR_SEAL)
	header[5] = byte(len(sum))
	return slices.Concat(header, message, sum), err
}

// Unwrap returns the message of the server's next token.
func (l *Layer) Unwrap(token []byte) ([]byte, error) {
	flags, sumSize := byte(fromAcceptor), l.etype.GetHMACBitLength()/8
	if l.Protection == Privacy {
		flags |= sealed
	}
	if len(token) < headerSize+sumSize || token[2] != flags || binary.BigEndian.Uint64(token[8:]) != l.expected {
		return nil, errToken
	}
	l.expected++
	header, body := bytes.Clone(token[:headerSize]), token[headerSize:]
	turn := int(binary.BigEndian.Uint16(header[6:])) % len(body)
	body = slices.Concat(body[turn:], body[:turn])
	clear(header[6:8])
	if l.Protection == Privacy {
		padding := int(binary.BigEndian.Uint16(header[4:]))
		if len(body) < l.etype.GetConfounderByteSize()+padding+headerSize+sumSize {
			return nil, errToken
		}
		plain, err := l.etype.DecryptMessage(l.key, body, keyusage.GSSAPI_ACCEPTOR_SEAL)
		if err != nil || !bytes.HasSuffix(plain, header) {
			return nil, errToken
		}
		return plain[:len(plain)-headerSize-padding], nil
	}
	clear(header[4:6])
	message := body[:len(body)-sumSize]
	sum, err := l.etype.GetChecksumHash(l.key, slices.Concat(message, header), keyusage.GSSAPI_ACCEPTOR_SEAL)
	if err != nil || !hmac.Equal(sum, body[len(message):]) {
		return nil, errToken
	}
	return message, nil
}
