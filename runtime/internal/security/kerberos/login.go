// Package kerberos logs in to Kerberos, from a keytab or a ticket cache, and
// authenticates to services.
//
// A login is made afresh when its file changes. One from a keytab is also made afresh
// when its ticket runs out, and after any failure. The ticket of a cache is renewed in
// the background while the KDC allows it.
package kerberos

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"time"
	"weak"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/flumec/flumec/runtime/component"
)

// handover is how long a client keeps working after another has replaced it.
const handover = time.Minute

// Identity says who logs in.
type Identity struct {
	// Principal is a name, with or without a realm. A ticket cache needs none.
	Principal string
	// Keytab is the path of a keytab. Without one, the ticket cache is used.
	Keytab string
	// TicketCache is the path of the cache that kinit fills. The default is
	// $KRB5CCNAME, or /tmp/krb5cc_UID.
	TicketCache string
}

// Login is an identity's tickets. It is safe for concurrent use.
type Login struct {
	identity   Identity
	properties component.Properties

	mu         sync.Mutex
	session    *session
	source     os.FileInfo // of the keytab or the cache, when session was made
	renewalErr error       // of the last renewal
}

// New checks krb5.conf and the keytab, and does not contact the KDC. A ticket
// cache may be filled later.
func New(id Identity, properties component.Properties) (*Login, error) {
	if id.Keytab == "" && id.TicketCache == "" {
		id.TicketCache = os.Getenv("KRB5CCNAME")
		if id.TicketCache == "" {
			id.TicketCache = fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid())
		}
	}
	id.Keytab, id.TicketCache = strings.TrimPrefix(id.Keytab, "FILE:"), strings.TrimPrefix(id.TicketCache, "FILE:")
	l := &Login{identity: id, properties: properties}
	conf, err := loadConfig(properties)
	if err == nil && id.Keytab != "" {
		_, err = keytabClient(id, conf)
	}
	if err != nil {
		return nil, fmt.Errorf("kerberos: %w", err)
	}
	if id.Keytab == "" {
		keepRenewed(weak.Make(l), 0)
	}
	return l, nil
}

// Client logs in, and returns a client whose Credentials and Config say as whom. Do not
// keep it: one that has been replaced is emptied a minute later.
func (l *Login) Client() (*client.Client, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s, err := l.current()
	if err != nil {
		return nil, err
	}
	return s.client, nil
}

// current returns a session whose ticket has not expired. The mutex is held.
func (l *Login) current() (*session, error) {
	path := cmp.Or(l.identity.Keytab, l.identity.TicketCache)
	source, err := os.Stat(path)
	changed := err == nil && !unchanged(source, l.source)
	old := l.session
	if old != nil && !changed && !old.granting.stale() {
		return old, nil
	}
	fresh, err := l.login()
	if err != nil && old != nil && !old.granting.expired() {
		return old, nil // The file may be half written, or the KDC down.
	}
	if err != nil && l.renewalErr != nil {
		err = fmt.Errorf("%w (it could not be renewed: %w)", err, l.renewalErr)
	}
	if err != nil {
		return nil, fmt.Errorf("kerberos login from %s: %w", path, err)
	}
	l.retire()
	l.session = fresh
	l.source = source
	return fresh, nil
}

// serviceTicket returns a ticket for service/host, and an authenticator to go with it.
func (l *Login) serviceTicket(service, host string) (ticket, types.Authenticator, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		old := l.session
		s, err := l.current()
		if err != nil {
			return ticket{}, types.Authenticator{}, err
		}
		t, err := s.serviceTicket(service, host, net.DefaultResolver)
		if err == nil {
			authenticator, err := types.NewAuthenticator(s.realm(), s.client.Credentials.CName())
			return t, authenticator, err
		}
		// The KDC may no longer honour an older login.
		l.forget()
		if s != old || l.identity.Keytab == "" {
			return ticket{}, types.Authenticator{}, fmt.Errorf("no kerberos ticket for %s/%s: %w", service, host, err)
		}
	}
}

func unchanged(a, b os.FileInfo) bool {
	return b != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func (l *Login) login() (*session, error) {
	conf, err := loadConfig(l.properties)
	if err != nil {
		return nil, err
	}
	if l.identity.Keytab == "" {
		return fromCache(l.identity, conf)
	}
	return fromKeytab(l.identity, conf)
}

// Forget drops the tickets that can be had again. Call it when a service refuses them,
// and when they are no longer needed.
func (l *Login) Forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.forget()
}

func (l *Login) forget() {
	if l.identity.Keytab != "" {
		l.retire()
	} else if l.session != nil {
		clear(l.session.services) // Our renewed ticket may be newer than the file's.
	}
}

func (l *Login) retire() {
	if l.session != nil {
		time.AfterFunc(handover, l.session.client.Destroy) // It renews the tickets of referrals.
		l.session = nil
	}
}

// parses hides how the library's parsers fail: they panic on a short file, and
// their errors quote its keys.
func parses(unmarshal func([]byte) error, data []byte) (ok bool) {
	defer func() { _ = recover() }()
	return unmarshal(data) == nil
}
