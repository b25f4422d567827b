package web

import (
	"bytes"
	"strconv"
)

// place is where a connection is in its requests.
type place uint8

const (
	beforeRequest place = iota
	inHead
	inBody
	// lost follows a head that gives no plain length, such as a chunked request's.
	// Nothing is removed from then on. Package http still forgives two empty lines
	// after a POST.
	lost
)

// emptyLines removes the empty lines before each request, which RFC 9112 asks a
// server to ignore. It follows the requests only far enough to tell where one
// begins, and leaves every judgment of them to package http.
type emptyLines struct {
	place    place
	bodyLeft uint64
	// line is the start of the present line of a head.
	line     [48]byte
	lineSize int
}

// remove works in place on the next bytes of the connection, and returns how many are left.
func (e *emptyLines) remove(data []byte) int {
	kept := 0
	for rest := data; len(rest) > 0; {
		if e.place == beforeRequest {
			rest = bytes.TrimLeft(rest, "\r\n")
			if len(rest) == 0 {
				break
			}
			e.place = inHead
		}
		n := e.follow(rest)
		if kept < len(data)-len(rest) {
			copy(data[kept:], rest[:n])
		}
		kept += n
		rest = rest[n:]
	}
	return kept
}

// follow moves over one line of a head, or over a body, and returns how far.
func (e *emptyLines) follow(data []byte) int {
	switch e.place {
	case inHead:
		part, _, ended := bytes.Cut(data, []byte{'\n'})
		e.lineSize += copy(e.line[e.lineSize:], part)
		if !ended {
			return len(data)
		}
		e.endLine()
		return len(part) + 1
	case inBody:
		n := min(e.bodyLeft, uint64(len(data)))
		e.bodyLeft -= n
		if e.bodyLeft == 0 {
			e.place = beforeRequest
		}
		return int(n)
	default:
		return len(data)
	}
}

func (e *emptyLines) endLine() {
	line := bytes.TrimSuffix(e.line[:e.lineSize], []byte{'\r'})
	isCut := e.lineSize == len(e.line)
	e.lineSize = 0
	name, value, _ := bytes.Cut(line, []byte{':'})
	switch {
	case len(line) == 0 && e.bodyLeft == 0:
		e.place = beforeRequest
	case len(line) == 0:
		e.place = inBody
	case bytes.EqualFold(name, []byte("Transfer-Encoding")):
		e.place = lost
	case bytes.EqualFold(name, []byte("Content-Length")):
		length, err := strconv.ParseUint(string(bytes.TrimSpace(value)), 10, 63)
		e.bodyLeft = length
		if err != nil || isCut {
			e.place = lost
		}
	}
}
