package kerberos

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// newTestService returns the service own/localhost, whose keytab has a second
// principal too, and a way to begin an exchange with a ticket for either.
func newTestService(t testing.TB) (*Service, func(service string, life time.Duration) (*Exchange, []byte)) {
	const realm = "FLUMEC.TEST"
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	keys, path := keytab.New(), filepath.Join(t.TempDir(), "keytab")
	for _, name := range []string{"own/localhost", "other/localhost"} {
		check(keys.AddEntry(name, realm, "throwaway", time.Now(), 1, etypeID.AES128_CTS_HMAC_SHA1_96))
	}
	data, err := keys.Marshal()
	check(errors.Join(err, os.WriteFile(path, data, 0o600)))
	s, err := NewService("own/localhost@"+realm, path)
	check(err)
	return s, func(service string, life time.Duration) (*Exchange, []byte) {
		user, start := types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, "edge"), time.Now().UTC().Add(-time.Hour)
		ticket, key, err := messages.NewTicket(user, realm, types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, service), realm,
			types.NewKrbFlags(), keys, etypeID.AES128_CTS_HMAC_SHA1_96, 1, start, start, start.Add(life), start.Add(life))
		check(err)
		authenticator, err := types.NewAuthenticator(realm, user)
		check(err)
		token, err := initialToken(ticket, key, authenticator)
		check(err)
		return &Exchange{key}, token
	}
}

func TestServiceAcceptsOnlyAFreshTicketOfItsOwn(t *testing.T) {
	s, begin := newTestService(t)
	refused := func(reason string, exchange *Exchange, token []byte) {
		t.Helper()
		if err := s.Accept(token, exchange.Finish); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("the error is %v, want %q", err, reason)
		}
	}
	exchange, token := begin("own/localhost", 2*time.Hour)
	if err := s.Accept(token, exchange.Finish); err != nil {
		t.Fatal(err)
	}
	refused("replay", exchange, token)
	exchange, token = begin("other/localhost", 2*time.Hour)
	refused(`"other/localhost" is not valid`, exchange, token)
	exchange, token = begin("own/localhost", time.Minute)
	refused("expired", exchange, token)
	_, token = begin("own/localhost", 2*time.Hour)
	if s.Accept(token, func(challenge []byte) ([]byte, error) { return challenge, nil }) == nil {
		t.Error("an echo of the challenge passed for a response")
	}
}

func FuzzAccept(f *testing.F) {
	s, begin := newTestService(f)
	_, token := begin("own/localhost", 2*time.Hour)
	f.Add(token, []byte("\x05\x04\x00\xff\x00\x0c\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00twelve bytes"))
	f.Fuzz(func(t *testing.T, token, response []byte) {
		if s.Accept(token, func([]byte) ([]byte, error) { return response, nil }) == nil {
			t.Error("a client got in without the session key")
		}
	})
}

func TestServiceAcceptsAKeyWhoseVersionIsNotTheKDCs(t *testing.T) {
	s, begin := newTestService(t)
	keys := keytab.New()
	if err := keys.AddEntry("own/localhost", "FLUMEC.TEST", "throwaway", time.Now(), 7, etypeID.AES128_CTS_HMAC_SHA1_96); err != nil {
		t.Fatal(err)
	}
	data, err := keys.Marshal()
	if err := errors.Join(err, os.WriteFile(s.keytab, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	exchange, token := begin("own/localhost", 2*time.Hour)
	if err := s.Accept(token, exchange.Finish); err != nil {
		t.Error(err)
	}
}
