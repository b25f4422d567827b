package jceks

import (
	"bytes"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const stores = "../../../../test/fixtures/keystore/"

func config(store string) Config {
	return Config{
		KeyStoreFile: stores + store, KeyStorePasswordFile: stores + "store-password.txt",
		Keys: []Key{{Alias: "key-0"}, {Alias: "key-1", PasswordFile: stores + "key-password.txt"}},
	}
}

var secrets = New(config("secrets.jceks"))

func cipherOf(t testing.TB, p *Provider, alias string) *sealer {
	c, err := p.Cipher(alias)
	if err != nil {
		t.Fatal(err)
	}
	return c.(*sealer)
}

func TestActiveKeyMayChange(t *testing.T) {
	sealed := cipherOf(t, secrets, "key-0").Seal([]byte("before"), []byte("an event"))
	got, err := cipherOf(t, secrets, "key-1").Unseal([]byte("here is "), bytes.TrimPrefix(sealed, []byte("before")))
	if string(got) != "here is an event" || bytes.Contains(sealed, []byte("an event")) {
		t.Errorf("got %q, %v from %q", got, err, sealed)
	}
}

// The record was made from the package's description by another implementation.
func TestVersion1(t *testing.T) {
	p := New(Config{})
	p.keys["key"] = []byte("0123456789abcdef")
	sealed, _ := hex.DecodeString("0100036b657973616c7473616c7473616c7473616c7473616c7473616c7400000102e832d8842fcad5bc00c09c7de8189fdc15b2662e0b409c5f")
	if got, err := cipherOf(t, p, "key").Unseal(nil, sealed); string(got) != "an event" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnyChangeIsNoticed(t *testing.T) {
	c := cipherOf(t, secrets, "key-0")
	sealed := c.Seal(nil, []byte("an event"))
	for i := range sealed {
		changed := bytes.Clone(sealed)
		changed[i] ^= 0x20 // Also the case of the alias, which the store ignores.
		for _, record := range [][]byte{changed, sealed[:i]} {
			if got, err := c.Unseal(nil, record); err == nil {
				t.Errorf("byte %d: got %q", i, got)
			}
		}
	}
}

func TestNoncesAreUnique(t *testing.T) {
	ciphers := []*sealer{cipherOf(t, secrets, "key-0"), cipherOf(t, secrets, "key-0")}
	ciphers[0].resalt()
	ciphers[0].budget = 100 * tagSize
	var nonces, salts sync.Map
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			for range 200 {
				sealed := ciphers[i%2].Seal(nil, nil)
				salts.Store(string(sealed[:len(sealed)-tagSize-counterSize]), true)
				_, repeated := nonces.LoadOrStore(string(sealed), true)
				if _, err := ciphers[0].Unseal(nil, sealed); err != nil || repeated {
					t.Errorf("%x: repeated %v, %v", sealed, repeated, err)
				}
			}
		})
	}
	group.Wait()
	count := 0
	for range salts.Range {
		count++
	}
	if count != 3 {
		t.Errorf("%d salts, want one for each cipher and one more for the spent budget", count)
	}
}

func TestSettings(t *testing.T) {
	typed := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(typed, []byte("\ufeff store-password\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		change      func(*Config)
		alias, want string
	}{
		{func(c *Config) { c.KeyStorePasswordFile = typed }, "KEY-0", ""},
		{func(c *Config) { c.Keys[0].PasswordFile = "absent" }, "key-0", ""},
		{func(c *Config) { c.Keys[1].PasswordFile = "absent" }, "key-1", "password file: open absent"},
		{func(c *Config) { c.Keys = nil }, "key-1", `key "key-1": the key's password is wrong`},
		{func(c *Config) { c.KeyStorePasswordFile = stores + "key-password.txt" }, "key-0", "secrets.jceks: the password is wrong"},
		{func(c *Config) { c.KeyStoreFile = stores + "trust.p12" }, "key-0", "neither JCEKS nor JKS"},
		{func(*Config) {}, "key-2", `there is no secret key "key-2"`},
		{func(*Config) {}, "phrase", "needs at least 128"},
	} {
		settings := config("secrets.jceks")
		c.change(&settings)
		if _, err := New(settings).Cipher(c.alias); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}

	other := cipherOf(t, New(config("other.jceks")), "key-0")
	for alias, want := range map[string]string{"key-0": "is not the one that the record", "key-1": `no secret key "key-1"`} {
		if _, err := other.Unseal(nil, cipherOf(t, secrets, alias).Seal(nil, nil)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkSealAndUnseal(b *testing.B) {
	c, plain := cipherOf(b, secrets, "key-0"), make([]byte, 32<<10)
	var sealed []byte
	b.SetBytes(int64(len(plain)))
	b.ReportAllocs()
	for b.Loop() {
		var err error
		sealed = c.Seal(sealed[:0], plain)
		if plain, err = c.Unseal(plain[:0], sealed); err != nil {
			b.Fatal(err)
		}
	}
}
