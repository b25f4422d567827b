package dfs

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"

	"github.com/flumec/flumec/runtime/internal/security/kerberos"
)

const (
	digestURI   = "hdfs/0"
	macSize     = 10
	trailerSize = 6 // a version and a number
)

var qops = map[kerberos.Protection]string{kerberos.Authentication: "auth", kerberos.Integrity: "auth-int", kerberos.Privacy: "auth-conf"}

// digest is the client's side of SASL DIGEST-MD5 (RFC 2831), with which
// datanodes check a token that the namenode gave out.
type digest struct {
	protection kerberos.Protection
	proof      string // that the server must give
	out, in    direction
}

type direction struct {
	mac    hash.Hash
	cipher *sealing // nil without privacy
	number uint32
}

// directives reads name=value and name="value", between commas.
func directives(text string) map[string]string {
	found := map[string]string{}
	for text != "" {
		name, rest, _ := strings.Cut(strings.TrimLeft(text, ", "), "=")
		end := ","
		if strings.HasPrefix(rest, `"`) {
			rest, end = rest[1:], `"`
		}
		found[name], text, _ = strings.Cut(rest, end)
	}
	return found
}

func sum(parts ...string) string {
	s := md5.Sum([]byte(strings.Join(parts, ":")))
	return string(s[:])
}

// answerDigest returns the response to a challenge.
func answerDigest(challenge string, who credentials) (*digest, string, error) {
	user, password, wanted := who.user, who.password, who.protections
	offer := directives(challenge)
	i := slices.IndexFunc(wanted, func(p kerberos.Protection) bool { return slices.Contains(strings.Split(offer["qop"], ","), qops[p]) })
	if i < 0 {
		return nil, "", fmt.Errorf("it offers the protection %q, which dfs.data.transfer.protection does not allow", offer["qop"])
	}
	d := &digest{protection: wanted[i]}
	qop, nonce, cnonce, tail := qops[d.protection], offer["nonce"], rand.Text(), digestURI
	if d.protection != kerberos.Authentication {
		tail += ":" + strings.Repeat("0", 32)
	}
	session := sum(sum(user, offer["realm"], password), nonce, cnonce)
	sign := func(method string) string {
		return fmt.Sprintf("%x", sum(fmt.Sprintf("%x:%s:00000001:%s:%s:%x", session, nonce, cnonce, qop, sum(method, tail))))
	}
	d.proof = sign("")
	response := fmt.Sprintf(`charset=utf-8,username="%s",realm="%s",nonce="%s",nc=00000001,cnonce="%s",digest-uri="%s",maxbuf=65536,response=%s,qop=%s`,
		user, offer["realm"], nonce, cnonce, digestURI, sign("AUTHENTICATE"), qop)
	var cipher string
	if d.protection == kerberos.Privacy {
		var err error
		cipher, err = chooseCipher(offer["cipher"], who.cipher)
		if err != nil {
			return nil, "", err
		}
		response += `,cipher="` + cipher + `"`
	}
	d.out = newDirection(session, "client-to-server", cipher, true)
	d.in = newDirection(session, "server-to-client", cipher, false)
	return d, response, nil
}

// newDirection derives the keys of one way. The cipher is empty without privacy.
func newDirection(session, way, cipher string, sends bool) direction {
	d := direction{mac: hmac.New(md5.New, []byte(sum(session+"Digest session key to "+way+" signing key magic constant")))}
	if cipher != "" {
		d.cipher = newSealing(cipher, []byte(sum(session+"Digest H(A1) to "+way+" sealing key magic constant")), sends)
	}
	return d
}

// padded reports whether there is padding between a message and its MAC.
func (d *direction) padded() bool { return d.cipher != nil && d.cipher.blockSize > 1 }

func (d *direction) sign(p []byte) []byte {
	d.mac.Reset()
	d.mac.Write(binary.BigEndian.AppendUint32(nil, d.number))
	d.mac.Write(p)
	d.number++
	return d.mac.Sum(nil)[:macSize]
}

// wrap appends p, any padding, its MAC, a version and its number.
func (d *digest) wrap(dst, p []byte) []byte {
	start, number := len(dst), d.out.number
	dst = append(dst, p...)
	if d.out.padded() {
		padding := d.out.cipher.blockSize - (len(p)+macSize)%d.out.cipher.blockSize
		dst = append(dst, slices.Repeat([]byte{byte(padding)}, padding)...)
	}
	dst = append(dst, d.out.sign(p)...)
	if d.out.cipher != nil {
		d.out.cipher.crypt(dst[start:], dst[start:])
	}
	return binary.BigEndian.AppendUint32(append(dst, 0, 1), number)
}

// unwrap works in place.
func (d *digest) unwrap(token []byte) ([]byte, error) {
	if len(token) < macSize+trailerSize {
		return nil, errMalformed
	}
	signed := token[:len(token)-trailerSize]
	if d.in.cipher != nil {
		if len(signed)%d.in.cipher.blockSize != 0 {
			return nil, errMalformed
		}
		d.in.cipher.crypt(signed, signed)
	}
	text, mac := signed[:len(signed)-macSize], signed[len(signed)-macSize:]
	if d.in.padded() {
		// Wrong padding fails the check below.
		padding := min(int(text[len(text)-1]), len(text))
		text = text[:len(text)-padding]
	}
	if !hmac.Equal(d.in.sign(text), mac) {
		return nil, errors.New("a message fails its integrity check")
	}
	return text, nil
}
