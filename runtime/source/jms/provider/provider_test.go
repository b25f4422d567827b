package provider

import (
	"fmt"
	"strings"
	"testing"
)

func TestBrokers(t *testing.T) {
	for url, want := range map[string]string{
		"amqp://a":                               "[{a 5672 false}]",
		"failover:(amqp://a:1, amqps://[::1])":   "[{a 1 false} {::1 5671 true}]",
		"tcp://a:61616":                          "providerURL = amqp://a:PORT,",
		"tcp://a:61616?sslEnabled=true":          "providerURL = amqps://a:PORT,",
		"failover://(ssl://a:1,nio://b:2)?x=y":   "providerURL = failover:(amqps://a:PORT,amqp://b:PORT),",
		"amqps://a:1?transport.verifyHost=false": "options after ?",
		"amqp://user:secret@a":                   "cannot hold a login",
		"vm://localhost":                         "must be amqp://",
	} {
		if got := fmt.Sprint(Brokers(url, false)); !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%s: got %s, want %s", url, got, want)
		}
	}
}
