package kerberos

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

// fromKeytab returns a client that has not logged in yet. It changes conf.
func fromKeytab(id Identity, conf *config.Config) (*client.Client, error) {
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
		if realm = conf.LibDefaults.DefaultRealm; realm == "" {
			return nil, fmt.Errorf("principal %q has no realm, and krb5.conf has no default_realm", name)
		}
	}

	var held []string
	var types []int32
	for i := range keys.Entries {
		e := &keys.Entries[i]
		// The library takes the latest entry, and we want the highest version.
		e.Timestamp = time.Unix(int64(e.KVNO), 0)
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
	if *offered = slices.DeleteFunc(*offered, func(t int32) bool { return !slices.Contains(types, t) }); len(*offered) == 0 {
		return nil, fmt.Errorf("keytab %s has keys of the encryption types %v, and none is both supported and allowed by krb5.conf", id.Keytab, types)
	}
	return client.NewWithKeytab(name, realm, keys, conf, client.DisablePAFXFAST(true)), nil
}
