package kerberos

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/iana/patype"
	"github.com/jcmturner/gokrb5/v8/krberror"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// ticket is a ticket, and what the KDC told us of it.
type ticket struct {
	sealed messages.Ticket
	terms  messages.EncKDCRepPart
}

func (t *ticket) start() time.Time {
	if t.terms.StartTime.After(t.terms.AuthTime) {
		return t.terms.StartTime
	}
	return t.terms.AuthTime
}

func (t *ticket) life() time.Duration { return t.terms.EndTime.Sub(t.start()) }

func (t *ticket) expired() bool { return time.Now().After(t.terms.EndTime) }

// stale reports whether it might expire on its way.
func (t *ticket) stale() bool { return time.Until(t.terms.EndTime) < min(t.life()/6, time.Minute) }

// session is the tickets of one login. The library's client only carries the requests: it
// would look for each service in the user's realm, and would not renew a cache's ticket.
type session struct {
	client   *client.Client
	granting ticket            // the ticket-granting ticket of the user's realm
	services map[string]ticket // by service/host, as the caller wrote it
}

func newSession(c *client.Client, granting ticket) *session {
	return &session{client: c, granting: granting, services: map[string]ticket{}}
}

func (s *session) realm() string { return s.client.Credentials.Domain() }

func grantingService(realm string) types.PrincipalName {
	return types.PrincipalName{NameType: nametype.KRB_NT_SRV_INST, NameString: []string{"krbtgt", realm}}
}

// serviceTicket returns a ticket for a service on a host, under the first of the host's
// names that a KDC knows.
func (s *session) serviceTicket(service, host string, dns resolver) (ticket, error) {
	asked := service + "/" + host
	if t, ok := s.services[asked]; ok && !t.stale() {
		return t, nil
	}
	conf := s.client.Config
	var refusals []string
	var unreachable []string // realms
	for _, name := range hostNames(dns, host, conf.LibDefaults.DNSCanonicalizeHostname) {
		for _, realm := range realmsOf(conf, name, s.realm()) {
			if slices.Contains(unreachable, realm) {
				continue
			}
			t, err := s.ticketIn(realm, types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, service+"/"+name))
			if err == nil {
				s.services[asked] = t
				return t, nil
			}
			if cause, _ := errors.AsType[krberror.Krberror](err); cause.RootCause == krberror.NetworkingError {
				unreachable = append(unreachable, realm)
			}
			refusals = append(refusals, fmt.Sprintf("as %s/%s@%s: %v", service, name, realm, err))
		}
	}
	return ticket{}, errors.New(strings.Join(refusals, "; "))
}

// ticketIn asks a realm's KDC for a ticket. If that realm is not the user's, it must trust it.
func (s *session) ticketIn(realm string, service types.PrincipalName) (ticket, error) {
	granting := s.granting
	if realm != s.realm() {
		var err error
		granting, err = s.ask(s.realm(), granting, grantingService(realm), false)
		if err != nil {
			return ticket{}, err
		}
	}
	return s.ask(realm, granting, service, false)
}

// ask makes a request of a realm's ticket-granting service, and follows referrals.
func (s *session) ask(realm string, granting ticket, service types.PrincipalName, renewal bool) (ticket, error) {
	key := granting.terms.Key
	request, err := messages.NewTGSReq(s.client.Credentials.CName(), realm, s.client.Config, granting.sealed, key, service, renewal)
	if err == nil && granting.sealed.Realm != s.realm() {
		err = s.sign(&request, granting)
	}
	if err != nil {
		return ticket{}, err
	}
	_, reply, err := s.client.TGSExchange(request, realm, granting.sealed, key, 0)
	return ticket{reply.Ticket, reply.DecryptedEncPart}, err
}

// sign replaces a request's authenticator. The library's places the user in the realm that
// issued the ticket, which is wrong where the trust goes through a third.
func (s *session) sign(request *messages.TGSReq, granting ticket) error {
	key := granting.terms.Key
	kind, err := crypto.GetEtype(key.KeyType)
	if err != nil {
		return err
	}
	body, err := request.ReqBody.Marshal()
	if err != nil {
		return err
	}
	sum, err := kind.GetChecksumHash(key.KeyValue, body, keyusage.TGS_REQ_PA_TGS_REQ_AP_REQ_AUTHENTICATOR_CHKSUM)
	if err != nil {
		return err
	}
	authenticator, err := types.NewAuthenticator(s.realm(), s.client.Credentials.CName())
	if err != nil {
		return err
	}
	authenticator.Cksum = types.Checksum{CksumType: kind.GetHashID(), Checksum: sum}
	proof, err := messages.NewAPReq(granting.sealed, key, authenticator)
	if err != nil {
		return err
	}
	encoded, err := proof.Marshal()
	request.PAData = types.PADataSequence{{PADataType: patype.PA_TGS_REQ, PADataValue: encoded}}
	return err
}
