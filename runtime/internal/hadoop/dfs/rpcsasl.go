package dfs

import (
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/flumec/flumec/runtime/internal/security/kerberos"
	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

// negotiate logs in with Kerberos, or reports that it has fallen back to simple authentication.
// It runs before the connection has a goroutine that reads.
func (c *Client) negotiate(r *rpcConn) (kerberized bool, err error) {
	reply, err := r.exchangeSASL(saslRequest{state: saslNegotiate})
	if err != nil {
		return false, err
	}
	if offer, offered := reply.offers["KERBEROS"]; offered {
		return true, c.logInWithKerberos(r, offer)
	}

	if !c.conf.Is("ipc.client.fallback-to-simple-auth-allowed", "true") {
		return false, errors.New("it does not use Kerberos, and ipc.client.fallback-to-simple-auth-allowed is not true")
	}
	if reply.state == saslSuccess {
		return false, nil
	}
	if offer, offered := reply.offers["SIMPLE"]; offered {
		// A namenode that also takes tokens wants to hear the choice, and does not answer it.
		return false, r.send(r.saslFrame(saslRequest{state: saslInitiate, chosen: offer.encoded}))
	}
	return false, errors.New("it offers neither Kerberos nor simple authentication")
}

func (c *Client) logInWithKerberos(r *rpcConn, offer saslOffer) error {
	if !fitsPattern(c.conf.Get("dfs.namenode.kerberos.principal.pattern"), offer.service, offer.host) {
		return fmt.Errorf("it calls itself %s/%s, which does not fit dfs.namenode.kerberos.principal.pattern", offer.service, offer.host)
	}
	exchange, ticket, err := c.user.login.Start(offer.service, offer.host)
	if err != nil {
		return err
	}
	challenge, err := r.exchangeSASL(saslRequest{state: saslInitiate, token: ticket, chosen: offer.encoded})
	if err != nil {
		c.user.login.Forget() // The ticket may be for a key that has been replaced.
		return err
	}
	layer, choice, err := exchange.Protect(challenge.token, c.settings.rpcProtections)
	if err != nil {
		return fmt.Errorf("%w (see hadoop.rpc.protection)", err)
	}
	if _, err := r.exchangeSASL(saslRequest{state: saslResponse, token: choice}); err != nil {
		return err
	}
	if layer.Protection != kerberos.Authentication {
		r.wrapIn(layer)
	}
	return nil
}

// wrapIn has all later frames, in both directions, travel as the tokens of SASL frames.
func (r *rpcConn) wrapIn(layer *kerberos.Layer) {
	wire := r.in
	r.layer = layer
	r.in = &messageStream{next: func() ([]byte, error) {
		wrapped, err := readSASL(wire)
		if err != nil {
			return nil, err
		}
		return layer.Unwrap(wrapped.token)
	}}
}

// fitsPattern reports whether a namenode may have this principal. With no pattern it may
// have any, since hdfs-default.xml sets * and Hadoop then never looks at the principal's own key.
func fitsPattern(pattern, service, host string) bool {
	if pattern == "" {
		return true
	}
	before, rest, opens := strings.Cut(pattern, "{")
	choices, after, closes := strings.Cut(rest, "}")
	if opens && closes {
		for choice := range strings.SplitSeq(choices, ",") {
			if fitsPattern(before+choice+after, service, host) {
				return true
			}
		}
		return false
	}
	// The namenode does not name its realm. A * may stand for a slash, which for
	// path.Match it may not, so a space takes the slash's place.
	name, _, _ := strings.Cut(pattern, "@")
	fits, _ := path.Match(strings.ReplaceAll(name, "/", " "), service+" "+host) // A broken pattern fits nothing.
	return fits
}

// The fields of an RpcSaslProto.
const (
	saslStateField  = 2
	saslTokenField  = 3
	saslOffersField = 4
)

// Its states.
const (
	saslSuccess   = 0
	saslNegotiate = 1
	saslInitiate  = 2
	saslResponse  = 4
	saslWrap      = 5
)

// saslRequest is an RpcSaslProto from the client.
type saslRequest struct {
	state  uint64
	token  []byte  // or nil
	chosen message // one of the namenode's offers, or nil
}

func (r *rpcConn) saslFrame(request saslRequest) []byte {
	encoded := message{}.PutUint(saslStateField, request.state)
	if request.token != nil {
		encoded = encoded.PutBytes(saslTokenField, request.token)
	}
	if request.chosen != nil {
		encoded = encoded.PutBytes(saslOffersField, request.chosen)
	}
	return encodeFrame(r.clientID, saslCall, noTry, encoded)
}

// saslReply is an RpcSaslProto from the namenode.
type saslReply struct {
	state  uint64
	token  []byte
	offers map[string]saslOffer // by method
}

// saslOffer is a SaslAuth: a way to log in, and the principal that the namenode has for it.
type saslOffer struct {
	service, host string
	encoded       message
}

func decodeSASLReply(f fields) saslReply {
	const ( // of a SaslAuth
		methodField   = 1
		protocolField = 3
		serverIDField = 4
	)
	reply := saslReply{state: f.Uint(saslStateField), token: f.Bytes(saslTokenField), offers: map[string]saslOffer{}}
	for offer := range f.Messages(saslOffersField) {
		reply.offers[offer.Text(methodField)] = saslOffer{
			service: offer.Text(protocolField),
			host:    offer.Text(serverIDField),
			encoded: offer.Encoded(),
		}
	}
	return reply
}

func (r *rpcConn) exchangeSASL(request saslRequest) (saslReply, error) {
	if err := r.send(r.saslFrame(request)); err != nil {
		return saslReply{}, err
	}
	return readSASL(r.in)
}

func readSASL(in io.Reader) (saslReply, error) {
	answer, err := readAnswer(in)
	if err != nil {
		return saslReply{}, err
	}
	if answer.err != nil {
		return saslReply{}, answer.err
	}
	return protobuf.Decode(answer.reply, decodeSASLReply)
}
