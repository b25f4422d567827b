package kerberos

import (
	"bytes"
	"crypto/sha256"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	krbasn1 "github.com/jcmturner/gofork/encoding/asn1"
	"github.com/jcmturner/gokrb5/v8/asn1tools"
	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana"
	"github.com/jcmturner/gokrb5/v8/iana/asnAppTag"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/msgtype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// maxSkew is how far a client's clock may be from ours.
const maxSkew = 5 * time.Minute

// Service is the server's side of SASL GSSAPI (RFC 4752) with no security
// layer. It needs no KDC and no krb5.conf, and is safe for concurrent use.
type Service struct {
	name, realm, keytab string

	// An authenticator is good for twice maxSkew, so two such periods are remembered.
	mu            sync.Mutex
	recent, older map[[sha256.Size]byte]bool
	since         time.Time
}

// NewService checks that a keytab has keys for a principal, whose realm is optional.
func NewService(principal, path string) (*Service, error) {
	s := &Service{keytab: path}
	s.name, s.realm, _ = strings.Cut(principal, "@")
	if _, err := s.keys(); err != nil {
		return nil, fmt.Errorf("kerberos: %w", err)
	}
	return s, nil
}

// keys returns only this service's, so that a ticket for another is refused.
func (s *Service) keys() (*keytab.Keytab, error) {
	data, err := os.ReadFile(s.keytab)
	if err != nil {
		return nil, err
	}
	keys := keytab.New()
	if !parses(keys.Unmarshal, data) {
		return nil, fmt.Errorf("%s is not a keytab, or is cut short", s.keytab)
	}
	for i := len(keys.Entries) - 1; i >= 0; i-- {
		if p := keys.Entries[i].Principal; strings.Join(p.Components, "/") != s.name || s.realm != "" && p.Realm != s.realm {
			keys.Entries = slices.Delete(keys.Entries, i, i+1)
		}
	}
	if len(keys.Entries) == 0 {
		return nil, fmt.Errorf("keytab %s has no key for %s", s.keytab, strings.TrimSuffix(s.name+"@"+s.realm, "@"))
	}
	return keys, nil
}

// Accept checks a client's first message, and runs the rest of the exchange
// through ask, which sends a challenge and returns the response.
func (s *Service) Accept(token []byte, ask func(challenge []byte) ([]byte, error)) error {
	request, err := s.verify(token)
	if err != nil {
		return err
	}
	if types.IsFlagSet(&request.APOptions, flags.APOptionMutualRequired) {
		proof, err := mutualToken(request)
		if err == nil {
			_, err = ask(proof)
		}
		if err != nil {
			return err
		}
	}
	key := request.Ticket.DecryptedEncPart.Key
	if len(request.Authenticator.SubKey.KeyValue) > 0 {
		key = request.Authenticator.SubKey
	}
	challenge, err := offer(key, request.Authenticator.SeqNumber)
	if err != nil {
		return err
	}
	response, err := ask(challenge)
	if err != nil {
		return err
	}
	var choice gssapi.WrapToken
	if !parses(func(p []byte) error { return choice.Unmarshal(p, false) }, response) {
		return errors.New("bad GSSAPI token from the client")
	}
	if ok, _ := choice.Verify(key, keyusage.GSSAPI_INITIATOR_SEAL); !ok || len(choice.Payload) < 4 || choice.Payload[0] != noLayer {
		return errors.New("the client did not agree to go without a security layer")
	}
	return nil
}

func (s *Service) verify(token []byte) (*messages.APReq, error) {
	var (
		outer   asn1.RawValue
		request messages.APReq
	)
	_, err := asn1.Unmarshal(token, &outer)
	encoded, ok := bytes.CutPrefix(outer.Bytes, []byte(tokenPrefix))
	if err != nil || !ok || !parses(request.Unmarshal, encoded) || len(request.APOptions.Bytes) == 0 {
		return nil, errors.New("the client sent no kerberos ticket")
	}
	keys, err := s.keys()
	if err != nil {
		return nil, err
	}
	preferHighest(keys)
	sealed := request.Ticket.EncPart
	if _, _, err := keys.GetEncryptionKey(request.Ticket.SName, request.Ticket.Realm, sealed.KVNO, sealed.EType); err != nil {
		relabel(keys, uint32(sealed.KVNO)) // As in Java, a version that the keytab lacks may be a wrong label.
	}
	err = errors.New("it is malformed") // unless Verify returns
	if !parses(func([]byte) error { ok, err = request.Verify(keys, maxSkew, types.HostAddress{}, nil); return err }, nil) || !ok {
		return nil, fmt.Errorf("the client's ticket for %.200q is not valid: %w", request.Ticket.SName.PrincipalNameString(), err)
	}
	if s.replayed(request.EncryptedAuthenticator.Cipher) {
		return nil, errors.New("the client's message is a replay")
	}
	return &request, nil
}

func (s *Service) replayed(authenticator []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.since) > 2*maxSkew {
		s.older, s.recent, s.since = s.recent, map[[sha256.Size]byte]bool{}, time.Now()
	}
	sum := sha256.Sum256(authenticator)
	seen := s.recent[sum] || s.older[sum]
	s.recent[sum] = true
	return seen
}

// mutualToken is the AP-REP of RFC 4121, which the library can only read.
func mutualToken(request *messages.APReq) ([]byte, error) {
	a := &request.Authenticator
	part, err := krbasn1.Marshal(messages.EncAPRepPart{CTime: a.CTime, Cusec: a.Cusec, SequenceNumber: a.SeqNumber})
	if err != nil {
		return nil, err
	}
	sealed, err := crypto.GetEncryptedData(asn1tools.AddASNAppTag(part, asnAppTag.EncAPRepPart), request.Ticket.DecryptedEncPart.Key, keyusage.AP_REP_ENCPART, 0)
	if err != nil {
		return nil, err
	}
	reply, err := krbasn1.Marshal(messages.APRep{PVNO: iana.PVNO, MsgType: msgtype.KRB_AP_REP, EncPart: sealed})
	if err != nil {
		return nil, err
	}
	prefix := tokenPrefix[:len(tokenPrefix)-2] + "\x02\x00"
	return asn1.Marshal(asn1.RawValue{Class: asn1.ClassApplication, IsCompound: true, Bytes: append([]byte(prefix), asn1tools.AddASNAppTag(reply, asnAppTag.APREP)...)})
}

// offer is the challenge that offers no security layer.
func offer(key types.EncryptionKey, sequence int64) ([]byte, error) {
	kind, err := crypto.GetEtype(key.KeyType)
	if err != nil || key.KeyType == etypeID.RC4_HMAC || key.KeyType == etypeID.DES3_CBC_SHA1_KD {
		return nil, errors.New("the client's session key is not AES, and only that is supported")
	}
	const sentByAcceptor = 1
	token := gssapi.WrapToken{
		Flags: sentByAcceptor, EC: uint16(kind.GetHMACBitLength() / 8), SndSeqNum: uint64(uint32(sequence)),
		Payload: binary.BigEndian.AppendUint32(nil, noLayer<<24),
	}
	if err := token.SetCheckSum(key, keyusage.GSSAPI_ACCEPTOR_SEAL); err != nil {
		return nil, err
	}
	return token.Marshal()
}
