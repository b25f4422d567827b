package kerberos

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
)

// missingVersion finds the key's version in the library's error, which is the only place
// where it shows that part of the KDC's reply. TestLibraryErrorNamesTheMissingKeyVersion
// fails if another version of the library words it otherwise.
var missingVersion = regexp.MustCompile(`matching key not found in keytab\..* kvno: (-?\d+) `)

func fromKeytab(id Identity, conf *config.Config) (*session, error) {
	c, err := keytabClient(id, conf)
	if err != nil {
		return nil, err
	}
	reply, err := firstTicket(c)
	if err != nil {
		// Active Directory names the version of its key, which ktutil and ktab do not know.
		// As Java does, try the keytab's highest.
		if match := missingVersion.FindStringSubmatch(err.Error()); match != nil {
			version, _ := strconv.ParseInt(match[1], 10, 64) // It has been printed from one.
			relabel(c.Credentials.Keytab(), uint32(version))
			reply, err = firstTicket(c)
		}
	}
	if err != nil {
		return nil, err
	}
	return newSession(c, ticket{reply.Ticket, reply.DecryptedEncPart}), nil
}

func firstTicket(c *client.Client) (messages.ASRep, error) {
	realm := c.Credentials.Domain()
	request, err := messages.NewASReqForTGT(realm, c.Config, c.Credentials.CName())
	if err != nil {
		return messages.ASRep{}, err
	}
	return c.ASExchange(realm, request, 0)
}

// preferHighest has the library take the highest version of a key, where it would take the latest.
func preferHighest(keys *keytab.Keytab) {
	for i := range keys.Entries {
		e := &keys.Entries[i]
		e.Timestamp = time.Unix(int64(e.KVNO), 0)
	}
}

// relabel follows preferHighest, and lets the highest version of each key serve as another.
func relabel(keys *keytab.Keytab, version uint32) {
	for i := range keys.Entries {
		keys.Entries[i].KVNO = version
	}
}

// keytabClient returns a client that has not logged in yet. It changes conf.
func keytabClient(id Identity, conf *config.Config) (*client.Client, error) {
	data, err := os.ReadFile(id.Keytab)
	if err != nil {
		return nil, err
	}
	keys := keytab.New()
	if !parses(keys.Unmarshal, data) {
		return nil, fmt.Errorf("%s is not a keytab, or is cut short", id.Keytab)
	}
	name, realm, _ := strings.Cut(id.Principal, "@")
	if realm == "" {
		realm = conf.LibDefaults.DefaultRealm
		if realm == "" {
			return nil, fmt.Errorf("principal %q has no realm, and krb5.conf has no default_realm", name)
		}
	}

	preferHighest(keys)
	var held []string
	var types []int32
	for i := range keys.Entries {
		e := &keys.Entries[i]
		holder := strings.Join(e.Principal.Components, "/") + "@" + e.Principal.Realm
		if holder == name+"@"+realm {
			types = append(types, e.Key.KeyType)
		}
		if !slices.Contains(held, holder) {
			held = append(held, holder)
		}
	}
	if len(types) == 0 {
		return nil, fmt.Errorf("keytab %s has no key for %s@%s; it holds %v", id.Keytab, name, realm, held)
	}
	// The KDC must not answer in a key that the keytab lacks.
	offered := &conf.LibDefaults.DefaultTktEnctypeIDs
	*offered = slices.DeleteFunc(*offered, func(t int32) bool { return !slices.Contains(types, t) })
	if len(*offered) == 0 {
		return nil, fmt.Errorf("keytab %s has keys of the encryption types %v, and none is both supported and allowed by krb5.conf", id.Keytab, types)
	}
	return client.NewWithKeytab(name, realm, keys, conf, client.DisablePAFXFAST(true)), nil
}
