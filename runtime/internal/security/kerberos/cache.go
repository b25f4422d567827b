package kerberos

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"weak"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// recheck is how often the ticket cache is looked at, since kinit may replace it at any time.
const recheck = 15 * time.Second

func fromCache(id Identity, conf *config.Config) (*session, error) {
	data, err := os.ReadFile(id.TicketCache)
	if err != nil {
		return nil, fmt.Errorf("%w (only a ticket cache of type FILE can be read)", err)
	}
	var cache credentials.CCache
	if !parses(cache.Unmarshal, data) {
		return nil, errors.New("the file is not a ticket cache")
	}
	name, _, _ := strings.Cut(id.Principal, "@")
	if holder := cache.GetClientPrincipalName().PrincipalNameString(); name != "" && name != holder {
		return nil, fmt.Errorf("the tickets are those of %s, not %s", holder, name)
	}
	entry, ok := cache.GetEntry(grantingService(cache.GetClientRealm()))
	var granting ticket
	if !ok || !parses(granting.sealed.Unmarshal, entry.Ticket) {
		return nil, errors.New("it has no ticket-granting ticket")
	}
	granting.terms = messages.EncKDCRepPart{
		Key: entry.Key, AuthTime: entry.AuthTime, StartTime: entry.StartTime, EndTime: entry.EndTime, RenewTill: entry.RenewTill,
	}
	if granting.expired() {
		return nil, fmt.Errorf("its ticket expired at %s; run kinit", entry.EndTime.Format(time.RFC3339))
	}
	c, err := client.NewFromCCache(&cache, conf, client.DisablePAFXFAST(true))
	if err != nil {
		return nil, err
	}
	return newSession(c, granting), nil
}

// keepRenewed renews the cache's ticket for as long as somebody has the login. That cannot
// wait for the next connection, since a ticket that has expired cannot be renewed.
func keepRenewed(login weak.Pointer[Login], after time.Duration) {
	time.AfterFunc(after, func() {
		if l := login.Value(); l != nil {
			keepRenewed(login, l.renew())
		}
	})
}

// renew renews the ticket if half of its life has passed, and returns when to call it again.
func (l *Login) renew() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	s, err := l.current()
	if err != nil || !s.granting.terms.RenewTill.After(s.granting.terms.EndTime) {
		return recheck
	}
	if wait := time.Until(s.granting.terms.EndTime) - s.granting.life()/2; wait > 0 {
		return min(wait, recheck)
	}
	renewed, err := s.ask(s.realm(), s.granting, grantingService(s.realm()), true)
	l.renewalErr = err
	if err == nil {
		s.granting = renewed
		// If the file cannot be written, only the next start misses the new ticket.
		_ = l.storeCache(s)
	}
	return min(max(s.granting.life()/20, time.Second), recheck)
}

// storeCache replaces the file as `kinit -R` does, so that a restart finds a valid ticket.
func (l *Login) storeCache(s *session) error {
	data, err := encodeCache(s.client.Credentials.CName(), s.realm(), s.granting)
	if err != nil {
		return err
	}
	path, err := filepath.EvalSymlinks(l.identity.TicketCache)
	if err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*") // Only its owner can read it.
	if err != nil {
		return err
	}
	defer os.Remove(f.Name()) //nolint:errcheck // It is gone once it has been renamed.
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	present, err := os.Stat(path)
	if err != nil || !unchanged(present, l.source) {
		return err // kinit or kdestroy has come between.
	}
	return os.Rename(f.Name(), path)
}

// encodeCache returns a cache in MIT's format 4 that holds one ticket. The library can only read one.
func encodeCache(user types.PrincipalName, realm string, t ticket) ([]byte, error) {
	sealed, err := t.sealed.Marshal()
	if err != nil {
		return nil, err
	}
	w := cacheWriter{5, 4, 0, 0} // the version, and an empty header
	w.principal(user, realm)     // whose cache it is

	w.principal(user, realm)
	w.principal(t.sealed.SName, t.sealed.Realm)
	w.short(t.terms.Key.KeyType)
	w.data(t.terms.Key.KeyValue)
	for _, at := range []time.Time{t.terms.AuthTime, t.start(), t.terms.EndTime, t.terms.RenewTill} {
		w.long(max(at.Unix(), 0))
	}
	w = append(w, 0) // It is not sealed in a session key.
	var flags [4]byte
	copy(flags[:], t.terms.Flags.Bytes)
	w = append(w, flags[:]...)
	w.long(int64(len(t.terms.CAddr)))
	for _, address := range t.terms.CAddr {
		w.short(address.AddrType)
		w.data(address.Address)
	}
	w.long(0) // authorization data
	w.data(sealed)
	w.data(nil) // a second ticket
	return w, nil
}

type cacheWriter []byte

func (w *cacheWriter) short(n int32) { *w = binary.BigEndian.AppendUint16(*w, uint16(n)) }

func (w *cacheWriter) long(n int64) { *w = binary.BigEndian.AppendUint32(*w, uint32(n)) }

func (w *cacheWriter) data(p []byte) {
	w.long(int64(len(p)))
	*w = append(*w, p...)
}

func (w *cacheWriter) principal(name types.PrincipalName, realm string) {
	w.long(int64(name.NameType))
	w.long(int64(len(name.NameString)))
	w.data([]byte(realm))
	for _, part := range name.NameString {
		w.data([]byte(part))
	}
}
