// Package jks reads Java's own key store formats, JKS and JCEKS, with nothing
// but the standard library. Its errors never show a password or a key.
package jks

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
)

const (
	magicJKS   = "\xfe\xed\xfe\xed"
	magicJCEKS = "\xce\xce\xce\xce"
)

// Errors that callers may tell apart.
var (
	ErrPassword    = errors.New("the password is wrong, or the file is damaged")
	ErrKeyPassword = errors.New("the key's password is wrong")
	errDamaged     = errors.New("the file is cut short or damaged")
)

// Kind says what an entry holds.
type Kind uint32

// The kinds of entry, numbered as in the file.
const (
	PrivateKey Kind = 1 + iota
	TrustedCertificate
	SecretKey
)

// Entry is one named item of a store.
type Entry struct {
	Alias        string
	Kind         Kind
	Certificates [][]byte // in DER; a private key's own comes first

	protected []byte // of a private key
	sealed    object // of a secret key
}

// Store is the entries of a key store.
type Store []Entry

// Is reports whether data begins as a JKS or JCEKS file does.
func Is(data []byte) bool {
	return bytes.HasPrefix(data, []byte(magicJKS)) || bytes.HasPrefix(data, []byte(magicJCEKS))
}

// Parse reads a store. The password vouches for the file as a whole; as in
// Java, an empty one skips that check.
func Parse(data []byte, password string) (Store, error) {
	if !Is(data) {
		return nil, errors.New("the file is neither JCEKS nor JKS")
	}
	r := &reader{data: data[len(magicJKS):]}
	version := r.uint32()
	if !r.bad && version != 1 && version != 2 {
		return nil, fmt.Errorf("the file has the unknown version %d", version)
	}
	var store Store
	for n := r.uint32(); n > 0 && !r.bad; n-- {
		store = append(store, r.entry(version))
	}
	content := data[:len(data)-len(r.data)]
	digest := r.take(sha1.Size)
	if r.bad {
		return nil, errDamaged
	}
	if password != "" && !bytes.Equal(digest, sum(wide(password), []byte("Mighty Aphrodite"), content)) {
		return nil, ErrPassword
	}
	return store, nil
}

// Aliases lists the entries of one kind.
func (s Store) Aliases(kind Kind) []string {
	var aliases []string
	for _, e := range s {
		if e.Kind == kind {
			aliases = append(aliases, e.Alias)
		}
	}
	return aliases
}

// Find returns the entry of this kind and alias, whose case does not matter.
func (s Store) Find(kind Kind, alias string) (Entry, bool) {
	for _, e := range s {
		if e.Kind == kind && strings.EqualFold(e.Alias, alias) {
			return e, true
		}
	}
	return Entry{}, false
}

// reader consumes big-endian data. Once it is bad, it returns zero values.
type reader struct {
	data []byte
	bad  bool
}

func (r *reader) take(n uint32) []byte {
	if r.bad || uint64(n) > uint64(len(r.data)) {
		r.bad = true
		return nil
	}
	p := r.data[:n]
	r.data = r.data[n:]
	return p
}

func (r *reader) number(size uint32) (n uint32) {
	for _, b := range r.take(size) {
		n = n<<8 | uint32(b)
	}
	return n
}

func (r *reader) uint32() uint32 { return r.number(4) }
func (r *reader) text() string   { return string(r.take(r.number(2))) }

func (r *reader) entry(version uint32) Entry {
	e := Entry{Kind: Kind(r.uint32()), Alias: r.text()}
	r.take(8) // when it was made
	var certificates uint32
	switch e.Kind {
	case PrivateKey:
		e.protected = r.take(r.uint32())
		certificates = r.uint32()
	case TrustedCertificate:
		certificates = 1
	case SecretKey:
		e.sealed = readObject(r)
	default:
		r.bad = true
	}
	for ; certificates > 0 && !r.bad; certificates-- {
		if version == 2 {
			r.text() // always X.509
		}
		e.Certificates = append(e.Certificates, r.take(r.uint32()))
	}
	return e
}

// wide returns a password as Java's characters, high byte first.
func wide(password string) []byte {
	var p []byte
	for _, unit := range utf16.Encode([]rune(password)) {
		p = binary.BigEndian.AppendUint16(p, unit)
	}
	return p
}

func sum(parts ...[]byte) []byte {
	h := sha1.New()
	for _, p := range parts {
		h.Write(p)
	}
	return h.Sum(nil)
}
