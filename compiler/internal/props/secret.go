package props

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/runtime/value/properties"
)

// The ends of keys, folded, whose values are secret whatever reads them.
var secretEndings = []string{
	"password", "passwd", "pwd", "passphrase", "secret", "secretkey", "accesskey", "apikey",
	"token", "credential", "credentials", "authorization", "jaasconfig",
}

var (
	onlyReference = regexp.MustCompile(`^\$\{(\w+:)?[^:{}]+\}\s*$`)
	// Services name these as they please: X-ClickHouse-Key, X-Auth, X-Honeycomb-Team.
	credentialHeader = regexp.MustCompile(`\.sinks\.[^.]+\.headers\.(?i:.*(?:auth|key|token|secret|passw|credential|cookie|session|signature|licen[cs]e|team))`)
	// As in a URL's user:password@host, Oracle's thin:user/password@host, and password=text.
	// The user may be a ${...}, whose colon does not begin a password.
	embeddedSecret = regexp.MustCompile(`(?://(?:\$\{[^}]*\}|[^/:@\s{])*:|(?i::thin:)[^/@\s]+/)([^/\s]+)@|` +
		`(?i:passw(?:or)?d|pwd|secret|token|api[-_]?key)\s*=\s*("[^"]*"|\{[^}]*\}|[^&;\s]+)`)
)

// hideSecrets keeps what looks like a secret out of excerpts. It goes by the
// look of the line, since a line with a mistake may never reach its component.
func hideSecrets(file *diag.File, l *properties.Line) {
	keyEnd, valueStart := l.Split()
	value := l.Text[valueStart:]
	if IsSecretKey(l.Text[:keyEnd]) {
		if !onlyReference.MatchString(value) {
			spanOf(file, l.Range(valueStart, len(l.Text))).Hide()
		}
		return
	}
	if !strings.ContainsAny(value, "@=") {
		return
	}
	for _, m := range embeddedSecret.FindAllStringSubmatchIndex(value, -1) {
		if start, end := max(m[2], m[4]), max(m[3], m[5]); !onlyReference.MatchString(strings.Trim(value[start:end], `"`)) {
			spanOf(file, l.Range(valueStart+start, valueStart+end)).Hide()
		}
	}
}

// IsSecretKey reports whether a key's name says that its value is a secret.
func IsSecretKey(key string) bool {
	if credentialHeader.MatchString(key) {
		return true
	}
	key = diag.Fold(key)
	return slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(key, ending) })
}

// SecretsIn returns the parts of a value that look like secrets, such as a URL's password.
func SecretsIn(value string) (secrets []string) {
	for _, m := range embeddedSecret.FindAllStringSubmatch(value, -1) {
		if secret := strings.Trim(m[1]+m[2], `"`); secret != "" && !IsReference(secret) {
			secrets = append(secrets, secret)
		}
	}
	return secrets
}

// IsReference reports whether a value is one ${...} with no fallback, and so holds no secret.
func IsReference(value string) bool { return onlyReference.MatchString(value) }
