package dfs

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"

	"github.com/flumec/flumec/runtime/internal/security/kerberos"
)

const (
	digestURI = "hdfs/0"
	// nonceCount is always the first, since no nonce is used twice.
	nonceCount = "00000001"

	// A wrapped message is its text, any padding, a MAC and a trailer. Under privacy,
	// all but the trailer is encrypted.
	macSize     = 10
	trailerSize = 6 // wrapVersion, and the message's number
	wrapVersion = 1
)

// qualities are the RFC's names for the protections, which it calls "qop".
var qualities = map[kerberos.Protection]string{
	kerberos.Authentication: "auth",
	kerberos.Integrity:      "auth-int",
	kerberos.Privacy:        "auth-conf",
}

// digest is the client's side of a session of SASL DIGEST-MD5 (RFC 2831).
type digest struct {
	protection  kerberos.Protection
	serverProof string // what a server that knows the password will answer
	out, in     direction
}

// direction is the state of the messages that go one way.
type direction struct {
	mac    hash.Hash
	cipher *digestCipher // nil without privacy
	number uint32        // of the next message
}

// answerDigest returns the response to a challenge, and the session that follows if
// the server proves itself.
func answerDigest(challenge string, login credentials) (session *digest, response string, err error) {
	offer := parseDirectives(challenge)
	protection, err := chooseProtection(offer["qop"], login.protections)
	if err != nil {
		return nil, "", err
	}
	var cipher string
	if protection == kerberos.Privacy {
		cipher, err = chooseCipher(offer["cipher"], login.cipher)
		if err != nil {
			return nil, "", err
		}
	}

	realm, serverNonce, clientNonce := offer["realm"], offer["nonce"], rand.Text()
	quality := qualities[protection]
	sessionKey := hashParts(hashParts(login.user, realm, login.password), serverNonce, clientNonce)
	target := digestURI
	if protection != kerberos.Authentication {
		target += ":" + strings.Repeat("0", 32)
	}
	// The two ends' proofs differ only in the method.
	prove := func(method string) string {
		request := hashParts(method, target)
		return toHex(hashParts(toHex(sessionKey), serverNonce, nonceCount, clientNonce, quality, toHex(request)))
	}

	response = fmt.Sprintf(`charset=utf-8,username="%s",realm="%s",nonce="%s",nc=%s,cnonce="%s",digest-uri="%s",maxbuf=65536,response=%s,qop=%s`,
		login.user, realm, serverNonce, nonceCount, clientNonce, digestURI, prove("AUTHENTICATE"), quality)
	if cipher != "" {
		response += `,cipher="` + cipher + `"`
	}
	session = &digest{
		protection:  protection,
		serverProof: prove(""),
		out:         newDirection(sessionKey, "client-to-server", cipher, true),
		in:          newDirection(sessionKey, "server-to-client", cipher, false),
	}
	return session, response, nil
}

func chooseProtection(offered string, acceptable []kerberos.Protection) (kerberos.Protection, error) {
	offers := strings.Split(offered, ",")
	for _, protection := range acceptable {
		if slices.Contains(offers, qualities[protection]) {
			return protection, nil
		}
	}
	return 0, fmt.Errorf("it offers the protection %q, which dfs.data.transfer.protection does not allow", offered)
}

// parseDirectives reads name=value and name="value", between commas.
func parseDirectives(text string) map[string]string {
	found := map[string]string{}
	for text != "" {
		name, rest, _ := strings.Cut(strings.TrimLeft(text, ", "), "=")
		rest, quoted := strings.CutPrefix(rest, `"`)
		end := ","
		if quoted {
			end = `"`
		}
		found[name], text, _ = strings.Cut(rest, end)
	}
	return found
}

// hashParts returns the 16 bytes of the MD5 of the parts, with colons between them.
func hashParts(parts ...string) string {
	sum := md5.Sum([]byte(strings.Join(parts, ":")))
	return string(sum[:])
}

func toHex(s string) string { return hex.EncodeToString([]byte(s)) }

// newDirection derives the keys of one way. The cipher is empty without privacy.
func newDirection(sessionKey, way, cipher string, sends bool) direction {
	signingKey := hashParts(sessionKey + "Digest session key to " + way + " signing key magic constant")
	d := direction{mac: hmac.New(md5.New, []byte(signingKey))}
	if cipher != "" {
		sealingKey := hashParts(sessionKey + "Digest H(A1) to " + way + " sealing key magic constant")
		d.cipher = newDigestCipher(cipher, []byte(sealingKey), sends)
	}
	return d
}

// isPadded reports whether there is padding between a message and its MAC.
func (d *direction) isPadded() bool { return d.cipher != nil && d.cipher.blockSize > 1 }

// signNext returns the MAC of the next message, and counts it. The MAC covers the
// number, so a message that is dropped or repeated fails the check.
func (d *direction) signNext(text []byte) []byte {
	d.mac.Reset()
	d.mac.Write(binary.BigEndian.AppendUint32(nil, d.number))
	d.mac.Write(text)
	d.number++
	return d.mac.Sum(nil)[:macSize]
}

// wrap appends text as the next message.
func (d *digest) wrap(dst, text []byte) []byte {
	start := len(dst)
	number := d.out.number
	dst = append(dst, text...)
	if d.out.isPadded() {
		blockSize := d.out.cipher.blockSize
		padding := blockSize - (len(text)+macSize)%blockSize
		dst = append(dst, slices.Repeat([]byte{byte(padding)}, padding)...)
	}
	mac := d.out.signNext(text)
	dst = append(dst, mac...)
	if d.out.cipher != nil {
		d.out.cipher.crypt(dst[start:], dst[start:])
	}
	dst = binary.BigEndian.AppendUint16(dst, wrapVersion)
	return binary.BigEndian.AppendUint32(dst, number)
}

// unwrap returns the text of the server's next message. It works in place.
func (d *digest) unwrap(wrapped []byte) ([]byte, error) {
	if len(wrapped) < macSize+trailerSize {
		return nil, errMalformed
	}
	signed := wrapped[:len(wrapped)-trailerSize]
	if d.in.cipher != nil {
		if len(signed)%d.in.cipher.blockSize != 0 {
			return nil, errMalformed
		}
		d.in.cipher.crypt(signed, signed)
	}
	text, mac := signed[:len(signed)-macSize], signed[len(signed)-macSize:]
	if d.in.isPadded() {
		// Wrong padding fails the check below.
		padding := min(int(text[len(text)-1]), len(text))
		text = text[:len(text)-padding]
	}
	expected := d.in.signNext(text)
	if !hmac.Equal(expected, mac) {
		return nil, errors.New("a message fails its integrity check")
	}
	return text, nil
}
