// Package oauthbearer is the SASL mechanism OAUTHBEARER for Kafka (RFC 7628), with
// tokens from an OAuth 2 endpoint.
package oauthbearer

import "time"

// Config describes a login with a token, which the client gets for its id and its
// secret. Those come from an OAuthBearerLoginModule with clientId and clientSecret,
// which may also have a scope, extension_ options, and ssl. options for the endpoint.
// The token is sent as it is, so use it with SASL_SSL.
//
//flumec:component kafka-sasl OAUTHBEARER
//flumec:warn sasl.login.refresh.* -- a token is replaced when four fifths of its life has passed
//flumec:warn sasl.login.retry.* -- pauses between attempts grow from 100 ms to 5 s
//flumec:ignore sasl.oauthbearer.scope.claim.name sasl.oauthbearer.sub.claim.name -- only the broker reads those claims
//flumec:ignore sasl.oauthbearer.jwt.retriever.class=org.apache.kafka.common.security.oauthbearer.ClientCredentialsJwtRetriever -- it is what the agent does
//flumec:refuse sasl.oauthbearer.jwt.retriever.class sasl.oauthbearer.assertion.* -- the only grant is that of client credentials
type Config struct {
	// Where to get a token: an https or http URL, or the file: URL of a token that something else keeps fresh.
	Endpoint string `key:"sasl.oauthbearer.token.endpoint.url" flags:"required"`
	// The client's id, in place of the login module's clientId.
	ClientID string `key:"sasl.oauthbearer.client.credentials.client.id"`
	// Its secret, in place of clientSecret.
	ClientSecret string `key:"sasl.oauthbearer.client.credentials.client.secret" flags:"secret"`
	// The scope to ask for, in place of the login module's.
	Scope string `key:"sasl.oauthbearer.scope"`
	// Whether the id and the secret are URL-encoded, as RFC 6749 asks.
	URLEncode bool `key:"sasl.oauthbearer.header.urlencode" default:"false"`
	// How long the endpoint has to accept a connection.
	ConnectTimeout time.Duration `key:"sasl.login.connect.timeout.ms" default:"10000" unit:"ms" min:"0"`
	// How long it has to answer.
	ReadTimeout time.Duration `key:"sasl.login.read.timeout.ms" default:"10000" unit:"ms" min:"0"`
}
