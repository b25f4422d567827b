package dfs

import (
	"errors"
	"fmt"
	"io"
	"net"
	"path"
	"slices"
	"strings"

	"github.com/flumec/flumec/runtime/internal/kerberos"
)

// The states of an RpcSaslProto.
const (
	saslSuccess = iota
	saslNegotiate
	saslInitiate
	saslChallenge
	saslResponse
	saslWrap
)

func (r *rpcConn) exchange(request message) (message, error) {
	if err := r.send(r.frame(saslCall, -1, request)); err != nil {
		return nil, err
	}
	_, a, err := receive(r.in)
	return a.reply, errors.Join(err, a.err)
}

func (r *rpcConn) authenticate(c *Client) error {
	offers, err := r.exchange(message{}.PutUint(2, saslNegotiate))
	if err != nil {
		return err
	}
	var offer message
	for _, o := range offers.All(4) {
		if o.Text(1) == "KERBEROS" {
			offer = o
		}
	}
	if offer == nil {
		if offers.Uint(2) == saslSuccess && c.conf.Is("ipc.client.fallback-to-simple-auth-allowed", "true") {
			return nil
		}
		return errors.New("it does not use Kerberos, and this client is set to")
	}
	service, host := offer.Text(3), offer.Text(4)
	if !r.expects(c, service, host) {
		return fmt.Errorf("it calls itself %s/%s, which dfs.namenode.kerberos.principal does not", service, host)
	}
	gss, token, err := c.user.login.Start(service, host)
	if err != nil {
		return err
	}
	challenge, err := r.exchange(message{}.PutUint(2, saslInitiate).PutBytes(3, token).PutBytes(4, offer))
	if err != nil {
		c.user.login.Forget() // The ticket may be for a key that has been replaced.
		return err
	}
	layer, token, err := gss.Protect(challenge.Bytes(3), c.rpc)
	if err != nil {
		return fmt.Errorf("%w (see hadoop.rpc.protection)", err)
	}
	if _, err := r.exchange(message{}.PutUint(2, saslResponse).PutBytes(3, token)); err != nil {
		return err
	}
	if layer.Protection != kerberos.Authentication {
		wire := r.in
		r.layer, r.in = layer, &pieces{next: func() ([]byte, error) {
			_, a, err := receive(wire)
			if err = errors.Join(err, a.err); err != nil {
				return nil, err
			}
			return layer.Unwrap(a.reply.Bytes(3))
		}}
	}
	return nil
}

// expects reports whether a namenode at this address may have this principal.
// Otherwise any holder of any key in the realm could stand in for it.
func (r *rpcConn) expects(c *Client, service, host string) bool {
	if patterns := c.conf.Get("dfs.namenode.kerberos.principal.pattern"); patterns != "" {
		return slices.ContainsFunc(strings.Split(strings.Trim(patterns, "{}"), ","), func(pattern string) bool {
			pattern, _, _ = strings.Cut(pattern, "@")
			ok, _ := path.Match(strings.ReplaceAll(pattern, "/", " "), service+" "+host)
			return ok
		})
	}
	name, _, _ := strings.Cut(c.conf.Get("dfs.namenode.kerberos.principal"), "@")
	wantService, wantHost, _ := strings.Cut(name, "/")
	if wantService != "" && wantService != service {
		return false
	}
	if wantHost != "" && wantHost != "_HOST" {
		return strings.EqualFold(wantHost, host)
	}
	if dialed, _, _ := net.SplitHostPort(r.address); strings.EqualFold(dialed, host) {
		return true
	}
	ips, _ := net.LookupIP(host)
	return slices.ContainsFunc(ips, r.conn.RemoteAddr().(*net.TCPAddr).IP.Equal)
}

// pieces is the stream of what next returns.
type pieces struct {
	next func() ([]byte, error)
	rest []byte
}

var _ io.Reader = (*pieces)(nil)

func (s *pieces) Read(p []byte) (n int, err error) {
	for len(s.rest) == 0 {
		if s.rest, err = s.next(); err != nil {
			return 0, err
		}
	}
	n = copy(p, s.rest)
	s.rest = s.rest[n:]
	return n, nil
}
