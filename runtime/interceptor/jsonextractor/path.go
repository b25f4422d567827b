package jsonextractor

import (
	"errors"
	"strconv"
	"strings"
)

// ParsePath returns the keys and indexes of a path such as $.a.b[0]["c.d"].
func ParsePath(path string) (steps []string, err error) {
	rest := path
	switch {
	case strings.HasPrefix(path, "$.") || strings.HasPrefix(path, "$["):
		rest = path[1:]
	case strings.HasPrefix(path, "/"):
		return nil, errors.New(`begins with a slash, but dots join the keys of a path; write ["/a"] for a key that has one`)
	case !strings.HasPrefix(path, "["):
		rest = "." + path
	}
	for rest != "" {
		var step string
		switch {
		case rest[0] == '.':
			end := 1 + strings.IndexAny(rest[1:]+".", ".[")
			if step, rest = strings.TrimSpace(rest[1:end]), rest[end:]; step == "" {
				return nil, errors.New("has an empty key")
			} else if step == "*" || strings.ContainsAny(step, `]"'`) {
				return nil, errors.New(`has a wildcard, a quote or a stray ]; write an unusual key as ["key"]`)
			}
		case strings.HasPrefix(rest, `["`) || strings.HasPrefix(rest, `['`):
			var closed bool
			if step, rest, closed = strings.Cut(rest[2:], rest[1:2]+"]"); !closed {
				return nil, errors.New("has a quoted key that is not closed")
			}
		case rest[0] == '[':
			var closed bool
			if step, rest, closed = strings.Cut(rest[1:], "]"); !closed || indexOf(step) < 0 {
				return nil, errors.New(`must have an index from 0 or a quoted key in brackets, as in [0] or ["a.b"]`)
			}
		default:
			return nil, errors.New("needs a dot after ]")
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// indexOf returns the place in an array that a step names, or -1.
func indexOf(step string) int {
	if n, err := strconv.ParseUint(step, 10, 31); err == nil {
		return int(n)
	}
	return -1
}
