package logger

import (
	"os"

	"github.com/flumec/flumec/runtime/component"
)

// OwnsFile implements component.FileOwner for the file to which the log is redirected.
func (l *logger) OwnsFile(path string, _ component.Properties) bool {
	log, err := os.Stderr.Stat()
	if err != nil || !log.Mode().IsRegular() {
		return false
	}
	file, err := os.Stat(path)
	return err == nil && os.SameFile(file, log)
}
