// Package httpheader judges the request headers that a file gives. The compiler asks
// it of the values that it knows, and an agent of the late ones.
package httpheader

import (
	"fmt"
	"strings"
	"unicode"
)

const nameChars = "abcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~"

// Check returns why a header cannot be sent. It never shows the value, which may be a secret.
func Check(name, value string) error {
	lower := strings.ToLower(name)
	switch lower {
	case "content-length", "content-encoding", "transfer-encoding":
		return fmt.Errorf("the sink sets the header %s itself", name)
	}
	if name == "" || strings.Trim(lower, nameChars) != "" {
		return fmt.Errorf("%q cannot be the name of an HTTP header", name)
	}
	if strings.ContainsFunc(strings.TrimSpace(value), unicode.IsControl) {
		return fmt.Errorf("the header %s cannot hold a line break or another control character", name)
	}
	return nil
}
