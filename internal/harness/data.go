//go:build unix

package harness

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
)

// WriteFile writes a file, and makes its folder.
func WriteFile(t testing.TB, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		t.Fatal(err)
	}
}

// Dial connects to a port of the loopback, as soon as something listens there.
// The test's end closes the connection.
func Dial(t testing.TB, port int) net.Conn {
	t.Helper()
	var conn net.Conn
	address := net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
	agenttest.Eventually(t, "a listener on "+address, func() bool {
		var err error
		conn, err = net.Dial("tcp", address)
		return err == nil
	})
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// ReadLines returns the whole lines of the files under dir, in order of name.
// A folder that is not there has none.
func ReadLines(t testing.TB, dir string) (lines []string) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var text []byte
			text, err = os.ReadFile(path)
			parts := strings.Split(string(text), "\n")
			lines = append(lines, parts[:len(parts)-1]...)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

// WaitLines waits until the files under dir hold at least n lines, and returns them all.
func WaitLines(t testing.TB, dir string, n int) (lines []string) {
	t.Helper()
	agenttest.Eventually(t, strconv.Itoa(n)+" lines in "+dir, func() bool {
		lines = ReadLines(t, dir)
		return len(lines) >= n
	})
	return lines
}

// SortHeaders puts the headers of header_and_text lines in order, since Flume's
// are in none. No value may hold ", " or "} ".
func SortHeaders(lines []string) []string {
	sorted := slices.Clone(lines)
	for i, line := range lines {
		if headers, body, ok := strings.Cut(line, "} "); ok && strings.HasPrefix(headers, "{") {
			sorted[i] = "{" + strings.Join(slices.Sorted(strings.SplitSeq(headers[1:], ", ")), ", ") + "} " + body
		}
	}
	return sorted
}
