// Package derby reads the URL of Flume's database, for the compiler and the agent alike.
package derby

import (
	"errors"
	"strings"
)

// Folder returns the folder of the database that a JDBC URL names, or "" if
// Flume stores nothing there. It fails if a backlog could not be looked for, or
// if the URL asks for encryption and the channel has none.
func Folder(jdbcURL string, encrypted bool) (string, error) {
	rest, isDerby := strings.CutPrefix(jdbcURL, "jdbc:derby:")
	path, attributes, _ := strings.Cut(rest, ";")
	attributes = strings.ToLower(attributes)
	switch {
	case !isDerby || strings.HasPrefix(path, "memory:"):
		return "", nil
	case strings.HasPrefix(path, "//") || path == "":
		return "", errors.New("driver.url names no local folder, so a backlog in that database would go unseen; let Flume empty the channel, then remove driver.url")
	case !encrypted && (strings.Contains(attributes, "bootpassword") || strings.Contains(attributes, "encryptionkey")):
		return "", errors.New("driver.url asks for an encrypted database; set encryption.keyProvider and its keys, as for a file channel")
	}
	return strings.TrimPrefix(path, "directory:"), nil
}
