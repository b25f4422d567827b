package dfs

import (
	"context"
	"crypto/cipher"
	"crypto/hmac"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/internal/security/kerberos"
	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

// A datanode knows no Kerberos. Where it wants a login, that is DIGEST-MD5 with a secret
// that the namenode gave out. The login also settles how the bytes are protected.

const (
	// loginMagic comes in place of an operation's version, and announces a login.
	loginMagic = "\xde\xad\xbe\xef"
	// maxWrapped is how much goes under one MAC, well within what a datanode takes.
	maxWrapped = 32 << 10
	// firstUnprivilegedPort is the lowest on which any user may listen.
	firstUnprivilegedPort = 1024
)

// credentials are what a datanode is to be shown.
type credentials struct {
	user, password string
	protections    []kerberos.Protection // that are acceptable, the preferred one first
	cipher         string                // that the site asks for, if any
	aesBits        int64                 // likewise
}

func (c credentials) isNeeded() bool { return c.protections != nil }

// credentialsFor decides, as Hadoop's client does, whether and how to log in to a datanode.
func (c *Client) credentialsFor(ctx context.Context, node datanode, token blockToken) (credentials, error) {
	defaults, err := c.serverDefaults(ctx)
	if err != nil {
		return credentials{}, err
	}
	encode := base64.StdEncoding.EncodeToString
	login := credentials{cipher: c.conf.Get("dfs.encrypt.data.transfer.algorithm"), aesBits: c.settings.aesBits}

	if defaults.encryptsTransfers {
		key, err := c.validTransferKey(ctx)
		if err != nil {
			return credentials{}, err
		}
		login.user = fmt.Sprintf("%d %s %s", key.id, key.pool, encode(key.nonce))
		login.password = encode(key.secret)
		login.protections = []kerberos.Protection{kerberos.Privacy}
		// Where the namenode and this host differ, the stronger one counts.
		if key.cipher != "" && !strings.EqualFold(login.cipher, tripleDES) {
			login.cipher = key.cipher
		}
		return login, nil
	}

	usesKerberos := c.user.login != nil && !c.noKerberos.Load()
	provenByPort := node.port < firstUnprivilegedPort // Only root can have started it.
	if !usesKerberos || provenByPort || len(token.identifier) == 0 {
		return credentials{}, nil
	}
	login.user = encode(token.identifier)
	login.password = encode(token.password)
	login.protections = c.settings.transferProtections
	return login, nil
}

// validTransferKey returns a key that will outlast a login.
func (c *Client) validTransferKey(ctx context.Context) (transferKey, error) {
	known := c.transferKey.Load()
	if known != nil && time.Until(known.expiry) >= time.Minute {
		return *known, nil
	}
	fresh, err := c.getDataEncryptionKey(ctx)
	if err != nil {
		return transferKey{}, err
	}
	c.transferKey.Store(&fresh)
	return fresh, nil
}

// logIn has each end prove that it knows the secret, and turns on the protection.
func (d *datanodeConn) logIn(login credentials) error {
	challenge, err := d.exchange([]byte(loginMagic), encodeLoginStep(""))
	if err != nil {
		return err
	}
	session, response, err := answerDigest(challenge.payload, login)
	if err != nil {
		return err
	}
	outcome, err := d.exchange(nil, offerAES(encodeLoginStep(response)))
	if err != nil {
		return err
	}
	proof := parseDirectives(outcome.payload)["rspauth"]
	if !hmac.Equal([]byte(proof), []byte(session.serverProof)) {
		return errors.New("it could not prove that it belongs to the cluster")
	}

	private := session.protection == kerberos.Privacy
	switch {
	case private && outcome.aes != nil:
		return d.useAES(session, *outcome.aes, login.aesBits)
	case private && login.aesBits > 0:
		return errors.New("it does not offer AES, and dfs.encrypt.data.transfer.cipher.suites asks for it")
	case session.protection != kerberos.Authentication:
		d.useDigest(session)
	}
	return nil
}

// exchange sends one step of the login after a prefix, and reads the answer.
func (d *datanodeConn) exchange(prefix []byte, step message) (loginStep, error) {
	if _, err := d.socket.Write(protobuf.Delimit(prefix, step)); err != nil {
		return loginStep{}, err
	}
	encoded, err := readDelimited(d.in, nil)
	if err != nil {
		return loginStep{}, err
	}
	answer, err := protobuf.Decode(encoded, decodeLoginStep)
	if err != nil {
		return loginStep{}, err
	}
	if answer.status != statusSuccess {
		return loginStep{}, errors.New(answer.text)
	}
	return answer, nil
}

// useAES encrypts both directions under the keys that the datanode has chosen.
func (d *datanodeConn) useAES(session *digest, option aesOption, minBits int64) error {
	// The keys were wrapped in this order, and each unwrap moves the session on.
	sending, err := option.toDatanode.stream(session, minBits)
	if err != nil {
		return err
	}
	receiving, err := option.fromDatanode.stream(session, minBits)
	if err != nil {
		return err
	}
	d.protect = func(dst, p []byte) []byte { return appendXOR(dst, p, sending) }
	d.in = newInput(cipher.StreamReader{S: receiving, R: d.in})
	return nil
}

// useDigest wraps both directions in the session's own messages, each after its length.
func (d *datanodeConn) useDigest(session *digest) {
	d.protect = func(dst, p []byte) []byte {
		for part := range slices.Chunk(p, maxWrapped) {
			start := len(dst)
			dst = append(dst, make([]byte, frameLengthSize)...)
			dst = session.wrap(dst, part)
			binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-frameLengthSize))
		}
		return dst
	}
	wire := d.in
	d.in = newInput(&messageStream{next: func() ([]byte, error) {
		wrapped, err := readFrame(wire)
		if err != nil {
			return nil, err
		}
		return session.unwrap(wrapped)
	}})
}

// loginStep is a DataTransferEncryptorMessageProto.
type loginStep struct {
	status  uint64
	payload string
	text    string     // why it failed
	aes     *aesOption // nil unless the datanode takes up the offer
}

const (
	stepStatusField       = 1
	stepPayloadField      = 2
	stepTextField         = 3
	stepCipherOptionField = 4
)

func encodeLoginStep(payload string) message {
	return message{}.PutUint(stepStatusField, statusSuccess).PutText(stepPayloadField, payload)
}

func decodeLoginStep(f fields) loginStep {
	step := loginStep{status: f.Uint(stepStatusField), payload: f.Text(stepPayloadField), text: f.Text(stepTextField)}
	if f.Has(stepCipherOptionField) {
		step.aes = decodeAESOption(f.Message(stepCipherOptionField))
	}
	return step
}

// aesOption is a CipherOptionProto.
type aesOption struct{ toDatanode, fromDatanode aesKey }

// "In" and "out" are as the datanode sees them.
const (
	optionSuiteField  = 1
	optionInKeyField  = 2
	optionInIVField   = 3
	optionOutKeyField = 4
	optionOutIVField  = 5
)

// offerAES adds to a step that this client would rather use AES.
func offerAES(step message) message {
	return step.PutBytes(stepCipherOptionField, message{}.PutUint(optionSuiteField, aesCTR))
}

func decodeAESOption(f fields) *aesOption {
	return &aesOption{
		toDatanode:   aesKey{wrapped: f.Bytes(optionInKeyField), iv: f.Bytes(optionInIVField)},
		fromDatanode: aesKey{wrapped: f.Bytes(optionOutKeyField), iv: f.Bytes(optionOutIVField)},
	}
}

// aesKey serves one direction. It comes wrapped by the session.
type aesKey struct{ wrapped, iv []byte }

// stream refuses a key that is shorter than the site asks for.
func (k aesKey) stream(session *digest, minBits int64) (cipher.Stream, error) {
	key, err := session.unwrap(k.wrapped)
	if err != nil {
		return nil, err
	}
	if bits := 8 * int64(len(key)); bits < minBits {
		return nil, fmt.Errorf("its AES key has %d bits, and dfs.encrypt.data.transfer.cipher.key.bitlength is %d", bits, minBits)
	}
	return newCTR(key, k.iv, 0)
}
