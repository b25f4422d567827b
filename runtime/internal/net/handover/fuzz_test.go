//go:build unix

package handover

import (
	"bytes"
	"net/netip"
	"slices"
	"testing"
)

// FuzzMessage wants what is read of any message to be written and read again unchanged.
func FuzzMessage(f *testing.F) {
	f.Add((&Socket{Kind: Connection, IsLent: true, State: 300, Unread: []byte("half a li")}).appendTo(nil))
	f.Fuzz(func(t *testing.T, message []byte) {
		var first, second Socket
		first.readFrom(message)
		rest := second.readFrom(first.appendTo(nil))
		isSame := second.Kind == first.Kind && second.IsLent == first.IsLent && second.State == first.State
		if len(rest) > 0 || !isSame || !bytes.Equal(second.Unread, first.Unread) {
			t.Errorf("%+v came back as %+v, and %q was left", first, second, rest)
		}
	})
}

// FuzzWants does the same for the ports that an agent asks for.
func FuzzWants(f *testing.F) {
	f.Add("a plug-in's line\n" + FormatWants([]Want{{Address: netip.MustParseAddrPort("[::1]:514"), Resumes: Syslog}}))
	f.Fuzz(func(t *testing.T, text string) {
		wants := ParseWants(text)
		if again := ParseWants(FormatWants(wants)); !slices.Equal(again, wants) {
			t.Errorf("%v came back as %v", wants, again)
		}
	})
}
