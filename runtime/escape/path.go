package escape

import (
	"bytes"
	"fmt"
)

// checkPath makes sure that path stays under its first fixed bytes. It judges the
// whole expansion, because two harmless values can meet to form "..".
func checkPath(path []byte, fixed int) error {
	if bytes.IndexByte(path[fixed:], 0) >= 0 {
		return fmt.Errorf("%w: a header puts a NUL byte in %.200q", ErrUnsafePath, path)
	}
	// A ".." that ends where the fixed text does is closed by what follows.
	for i := max(fixed-2, 0); ; i++ {
		n := bytes.Index(path[i:], []byte(".."))
		if n < 0 {
			break
		}
		i += n
		if (i == 0 || isSeparator(path[i-1])) && (i+2 == len(path) || isSeparator(path[i+2])) {
			return fmt.Errorf("%w: a header puts \"..\" in %.200q", ErrUnsafePath, path)
		}
	}
	if fixed > 0 && authorityEnd(path) > fixed {
		return fmt.Errorf("%w: a header changes the server in %.200q", ErrUnsafePath, path)
	}
	return nil
}

func isSeparator(c byte) bool { return c == '/' || c == '\\' }

// authorityEnd returns where the server's name ends in scheme://server/path or
// //server/path, and 0 if there is none.
func authorityEnd(path []byte) int {
	i := bytes.IndexByte(path, '/')
	if i < 0 || i+1 == len(path) || path[i+1] != '/' || i > 0 && path[i-1] != ':' {
		return 0
	}
	i += 2
	switch n := bytes.IndexByte(path[i:], '/'); {
	case n == 0:
		return 0
	case n > 0:
		return i + n
	}
	return len(path)
}
