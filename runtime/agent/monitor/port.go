package monitor

import (
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/internal/net/ports"
)

// lastAnswerTime is how long a hand-over waits for the connections that have been accepted.
const lastAnswerTime = time.Second

// portServer is a server that leaves its port to the next agent, if there is one.
type portServer struct {
	server *http.Server
	port   *net.TCPListener
	origin ports.Origin
	busy   sync.WaitGroup // the loop that accepts, and each connection
}

func startServer(server *http.Server, port *net.TCPListener, origin ports.Origin) *portServer {
	s := &portServer{server: server, port: port, origin: origin}
	server.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			s.busy.Add(1)
		case http.StateClosed:
			s.busy.Done()
		}
	}
	s.busy.Go(func() { _ = server.Serve(port) }) // It returns only once the port is closed.
	return s
}

// Close does not use the server's Shutdown, which drops a request that is not yet read.
// A probe that got no answer could have the agent restarted.
func (s *portServer) Close() error {
	if !s.origin.OutlivesStop() {
		return s.server.Close()
	}
	s.origin.Pass(s.port, 0)
	err := s.port.Close()
	s.server.SetKeepAlivesEnabled(false)
	cutOff := time.AfterFunc(lastAnswerTime, func() { _ = s.server.Close() }) // The port is closed already.
	defer cutOff.Stop()
	s.busy.Wait()
	return err
}
