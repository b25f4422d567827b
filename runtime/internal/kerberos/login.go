// Package kerberos logs in to Kerberos, from a keytab or a ticket cache, and
// authenticates to services.
//
// Tickets are renewed in the background while the KDC allows it. A login is
// made afresh when its file changes, and after any failure.
package kerberos

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"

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

	mu     sync.Mutex
	client *client.Client
	source os.FileInfo // of the keytab or the cache, when client was made
}

// New checks krb5.conf and the keytab, and does not contact the KDC. A ticket
// cache may be filled later.
func New(id Identity, properties component.Properties) (*Login, error) {
	if id.Keytab == "" && id.TicketCache == "" {
		if id.TicketCache = os.Getenv("KRB5CCNAME"); id.TicketCache == "" {
			id.TicketCache = fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid())
		}
	}
	id.Keytab, id.TicketCache = strings.TrimPrefix(id.Keytab, "FILE:"), strings.TrimPrefix(id.TicketCache, "FILE:")
	l := &Login{identity: id, properties: properties}
	conf, err := loadConfig(properties)
	if err == nil && id.Keytab != "" {
		_, err = fromKeytab(id, conf)
	}
	if err != nil {
		return nil, fmt.Errorf("kerberos: %w", err)
	}
	return l, nil
}

// Client returns a client that has logged in. Ask again for each connection: a
// client that has been replaced stops working a minute later.
func (l *Login) Client() (*client.Client, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	path := l.identity.Keytab
	if path == "" {
		path = l.identity.TicketCache
	}
	source, err := os.Stat(path)
	if l.client != nil && (err != nil || unchanged(source, l.source)) {
		return l.client, nil
	}
	fresh, err := l.login()
	if err != nil {
		if l.client != nil {
			return l.client, nil // The file may be half written, and the old tickets still good.
		}
		return nil, fmt.Errorf("kerberos login from %s: %w", path, err)
	}
	l.retire()
	l.client, l.source = fresh, source
	return fresh, nil
}

func unchanged(a, b os.FileInfo) bool {
	return b != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func (l *Login) login() (*client.Client, error) {
	conf, err := loadConfig(l.properties)
	if err != nil {
		return nil, err
	}
	load := fromKeytab
	if l.identity.Keytab == "" {
		load = fromCache
	}
	c, err := load(l.identity, conf)
	if err != nil {
		return nil, err
	}
	return c, c.Login()
}

// Forget drops the tickets, so that the next use logs in again. Call it when a
// service refuses them, and when they are no longer needed.
func (l *Login) Forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.retire()
}

func (l *Login) retire() {
	if l.client != nil {
		time.AfterFunc(handover, l.client.Destroy)
		l.client = nil
	}
}

func fromCache(id Identity, conf *config.Config) (*client.Client, error) {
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
	return client.NewFromCCache(&cache, conf, client.DisablePAFXFAST(true))
}

// parses hides how the library's parsers fail: they panic on a short file, and
// their errors quote its keys.
func parses(unmarshal func([]byte) error, data []byte) (ok bool) {
	defer func() { _ = recover() }()
	return unmarshal(data) == nil
}
