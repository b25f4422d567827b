package jaas

import "testing"

func FuzzPassword(f *testing.F) {
	f.Add(`a.b.PlainLoginModule required username = 'me' /* ; */ password="s\"\101" // end` + "\n;")
	f.Fuzz(func(t *testing.T, text string) {
		if text == "" {
			return // That means the JAAS file.
		}
		if options, err := Password(text, nil); err == nil && options["username"] == "" {
			t.Errorf("a login with no user: %q", options)
		}
	})
}
