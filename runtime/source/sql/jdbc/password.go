package jdbc

import (
	"regexp"
	"slices"
	"strings"
)

var (
	secretName     = regexp.MustCompile(`(?i)passw|pwd|secret|token`)
	oraclePassword = regexp.MustCompile(`^(?i)(jdbc:oracle:thin:[^/@]+/)[^@]*@`)
)

// WithoutPassword returns a URL that means the same, except that it has no password.
func WithoutPassword(text string) string {
	isSecret := func(parameter string) bool {
		name, _, _ := strings.Cut(parameter, "=")
		return secretName.MatchString(name)
	}
	switch lower := strings.ToLower(text); {
	case strings.HasPrefix(lower, "jdbc:oracle:"):
		return oraclePassword.ReplaceAllString(text, "$1@")
	case strings.HasPrefix(lower, "jdbc:sqlserver:"):
		return property.ReplaceAllStringFunc(text, func(parameter string) string {
			if isSecret(parameter) {
				return ""
			}
			return parameter
		})
	}
	start, query, hasQuery := strings.Cut(text, "?")
	kept := slices.DeleteFunc(strings.Split(query, "&"), isSecret)
	if !hasQuery || len(kept) == 0 {
		return start
	}
	return start + "?" + strings.Join(kept, "&")
}

// SameDatabase reports whether two URLs lead to the same tables, however they connect.
// One that names no user agrees with any, since the user may have a key of its own.
func (u *URL) SameDatabase(v *URL) bool {
	place := func(u *URL) [7]string {
		return [...]string{u.Scheme, u.Host, u.Port, u.Database, u.Instance, u.Descriptor, u.Schema}
	}
	return place(u) == place(v) && (u.User == v.User || u.User == "" || v.User == "")
}
