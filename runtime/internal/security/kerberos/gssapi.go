package kerberos

import (
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

const (
	// tokenPrefix is the mechanism's object identifier, then the id of an AP-REQ.
	tokenPrefix = "\x06\x09\x2a\x86\x48\x86\xf7\x12\x01\x02\x02" + "\x01\x00"
	noLayer     = 1
)

// Exchange is the client's side of SASL GSSAPI (RFC 4752) with no security layer.
type Exchange struct {
	key types.EncryptionKey
}

// Start begins to authenticate to the principal service/host, and returns the first
// message. The host may be an address or a short name.
func (l *Login) Start(service, host string) (*Exchange, []byte, error) {
	t, authenticator, err := l.serviceTicket(service, host)
	if err != nil {
		return nil, nil, err
	}
	key := t.terms.Key
	if key.KeyType == etypeID.RC4_HMAC || key.KeyType == etypeID.DES3_CBC_SHA1_KD {
		return nil, nil, fmt.Errorf("the kerberos ticket for %s/%s has an RC4 or DES3 session key, and only AES is supported", service, host)
	}
	token, err := initialToken(t.sealed, key, authenticator)
	return &Exchange{key}, token, err
}

// initialToken is that of RFC 4121. The library's own would link net/http.
func initialToken(ticket messages.Ticket, key types.EncryptionKey, authenticator types.Authenticator) ([]byte, error) {
	checksum := make([]byte, 24) // the size of the channel binding, an empty binding, and flags
	binary.LittleEndian.PutUint32(checksum, 16)
	binary.LittleEndian.PutUint32(checksum[20:], gssapi.ContextFlagInteg|gssapi.ContextFlagConf)
	authenticator.Cksum = types.Checksum{CksumType: chksumtype.GSSAPI, Checksum: checksum}
	request, err := messages.NewAPReq(ticket, key, authenticator)
	if err != nil {
		return nil, err
	}
	encoded, err := request.Marshal()
	if err != nil {
		return nil, err
	}
	return asn1.Marshal(asn1.RawValue{Class: asn1.ClassApplication, IsCompound: true, Bytes: slices.Concat([]byte(tokenPrefix), encoded)})
}

// Finish checks the server's answer, which proves that it holds the service's
// key, and returns the last message.
func (x *Exchange) Finish(challenge []byte) ([]byte, error) {
	var offer gssapi.WrapToken
	if err := offer.Unmarshal(challenge, true); err != nil {
		return nil, fmt.Errorf("bad GSSAPI token from the server: %w", err)
	}
	if ok, _ := offer.Verify(x.key, keyusage.GSSAPI_ACCEPTOR_SEAL); !ok {
		return nil, errors.New("the server could not prove its kerberos identity")
	}
	if len(offer.Payload) != 4 || offer.Payload[0]&noLayer == 0 {
		return nil, errors.New("the server demands a SASL security layer, which is not supported")
	}
	answer, err := gssapi.NewInitiatorWrapToken([]byte{noLayer, 0, 0, 0}, x.key)
	if err != nil {
		return nil, err
	}
	return answer.Marshal()
}
