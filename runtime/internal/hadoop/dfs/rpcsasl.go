package dfs

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/flumec/flumec/runtime/internal/security/kerberos"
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

// negotiate logs in with Kerberos, or reports that it has fallen back to simple authentication.
func (r *rpcConn) negotiate(c *Client) (kerberized bool, err error) {
	reply, err := r.exchange(message{}.PutUint(2, saslNegotiate))
	if err != nil {
		return false, err
	}
	offers := map[string]message{}
	for _, offer := range reply.All(4) {
		offers[offer.Text(1)] = offer
	}
	switch {
	case offers["KERBEROS"] != nil:
		return true, r.authenticate(c, offers["KERBEROS"])
	case !c.conf.Is("ipc.client.fallback-to-simple-auth-allowed", "true"):
		return false, errors.New("it does not use Kerberos, and ipc.client.fallback-to-simple-auth-allowed is not true")
	case reply.Uint(2) == saslSuccess:
		return false, nil
	case offers["SIMPLE"] != nil:
		// A namenode that also takes tokens wants to hear the choice, and does not answer it.
		return false, r.send(r.frame(saslCall, -1, message{}.PutUint(2, saslInitiate).PutBytes(4, offers["SIMPLE"])))
	}
	return false, errors.New("it offers neither Kerberos nor simple authentication")
}

func (r *rpcConn) authenticate(c *Client, offer message) error {
	service, host := offer.Text(3), offer.Text(4)
	if !fitsPattern(c.conf.Get("dfs.namenode.kerberos.principal.pattern"), service, host) {
		return fmt.Errorf("it calls itself %s/%s, which does not fit dfs.namenode.kerberos.principal.pattern", service, host)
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

// fitsPattern reports whether a namenode may have this principal. With no pattern it may
// have any, since hdfs-default.xml sets * and Hadoop then never looks at the principal's own key.
func fitsPattern(pattern, service, host string) bool {
	before, rest, opens := strings.Cut(pattern, "{")
	choices, after, closes := strings.Cut(rest, "}")
	if opens && closes {
		return slices.ContainsFunc(strings.Split(choices, ","), func(choice string) bool { return fitsPattern(before+choice+after, service, host) })
	}
	// The namenode does not name its realm, and a * may stand for a slash.
	name, _, _ := strings.Cut(pattern, "@")
	fits, _ := path.Match(strings.ReplaceAll(name, "/", " "), service+" "+host)
	return fits || pattern == ""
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
