package avrorpc

import (
	"encoding/binary"
	"sync"
)

// maxClients bounds the protocols that a server remembers. A client whose
// protocol has been forgotten is asked for it again.
const maxClients = 1024

// Server answers handshakes for a protocol. It is safe for concurrent use.
type Server struct {
	Protocol Protocol

	mu      sync.Mutex
	clients map[string]bool
}

// Handshake reads a handshake and appends the answer. If that asks for the
// client's protocol, the call that follows must not be made. A protocol that
// does not fit becomes r's error, after an answer that lets the client be told.
func (s *Server) Handshake(r *Reader, reply []byte) (answer []byte, agreed bool) {
	client := string(r.Fixed(hashSize))
	var text []byte
	if r.present() {
		text = r.Bytes()
	}
	server := string(r.Fixed(hashSize))
	if r.present() {
		r.skipMetadata()
	}
	if r.Err != nil {
		return reply, false
	}

	match := matchClient
	switch {
	case client == s.Protocol.Hash:
	case text != nil:
		if err := s.Protocol.check(text); err != nil {
			r.Fail(err)
		} else {
			s.remember(client)
		}
	case !s.knows(client):
		match = matchNone
	}
	if match == matchClient && server == s.Protocol.Hash {
		return append(reply, matchBoth, 0, 0, 0), true
	}
	reply = binary.AppendVarint(reply, int64(match))
	reply = appendString(append(reply, 2), s.Protocol.Text)
	return append(append(append(reply, 2), s.Protocol.Hash...), 0), match != matchNone
}

func (s *Server) knows(hash string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.clients[hash]
}

func (s *Server) remember(hash string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.clients == nil || len(s.clients) == maxClients {
		s.clients = map[string]bool{}
	}
	s.clients[hash] = true
}

// Message reads a call up to its parameters, and returns the message's name. An
// empty one is a ping, which needs no more answer than the handshake. The
// origins are for ParseOrigins, and empty if the sender gave none.
func (r *Reader) Message() (name, origins []byte) {
	r.Each(func() {
		key := r.Bytes()
		value := r.Bytes()
		if string(key) == originsKey {
			origins = value
		}
	})
	return r.Bytes(), origins
}

// AppendResult appends the start of a reply that the result will follow.
func AppendResult(dst []byte) []byte { return append(dst, 0, 0) }

// AppendError appends a reply that reports an error.
func AppendError(dst []byte, err error) []byte {
	return appendString(append(dst, 0, 1, 0), err.Error())
}
