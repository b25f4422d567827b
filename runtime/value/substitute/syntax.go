package substitute

import (
	"regexp"
	"strings"
)

var (
	opening         = regexp.MustCompile(`\$\$?\{|\$KERBEROS_(PRINCIPAL|KEYTAB)\b`)
	filterReference = regexp.MustCompile(`^([^\[\]]+)\[(?:'([\w-]+)'|"([\w-]+)"|([\w-]+))\]$`)
)

// closing returns the position of the brace that ends a reference, in the text after its ${, or -1.
func closing(s string) int {
	open := 0
	for i := range len(s) {
		switch {
		case strings.HasPrefix(s[i:], "${"):
			open++
		case s[i] == '}' && open == 0:
			return i
		case s[i] == '}':
			open--
		}
	}
	return -1
}

// cutFallback cuts a reference at its own ":-", and not at one of a reference within it.
func cutFallback(body string) (name, fallback string, found bool) {
	open := 0
	for i := range len(body) {
		switch {
		case strings.HasPrefix(body[i:], "${"):
			open++
		case body[i] == '}':
			open--
		case open == 0 && strings.HasPrefix(body[i:], ":-"):
			return body[:i], body[i+len(":-"):], true
		}
	}
	return body, "", false
}
