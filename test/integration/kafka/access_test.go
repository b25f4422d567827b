//go:build integration && unix

package kafka

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/flumec/flumec/internal/harness"
)

// permit adds a rule for the user flume. Once a resource has one, all that no rule allows is denied.
func (c cluster) permit(kind kafkago.ResourceType, name string, operation kafkago.ACLOperationType) {
	c.t.Helper()
	rule := kafkago.ACLEntry{
		ResourceType: kind, ResourceName: name, ResourcePatternType: kafkago.PatternTypeLiteral,
		Principal: "User:flume", Host: "*", Operation: operation, PermissionType: kafkago.ACLPermissionTypeAllow,
	}
	c.retry("adding a rule for "+name, func(k *kafkago.Client) error {
		answer, err := k.CreateACLs(c.t.Context(), &kafkago.CreateACLsRequest{ACLs: []kafkago.ACLEntry{rule}})
		if err != nil {
			return err
		}
		return errors.Join(answer.Errors...)
	})
}

// complaint waits for the first outage of a component, such as "sink=k1", and returns that line.
func (r *run) complaint(component string) string {
	r.t.Helper()
	prefix := "will retry " + component + " "
	r.WaitLog(prefix)
	_, rest, _ := strings.Cut(r.Log(), prefix)
	line, _, _ := strings.Cut(rest, "\n")
	return line
}

func TestWhatACLsForbidIsAnOutageThatLosesNothing(t *testing.T) {
	b := sharedBroker(t)
	const topic, group = kafkago.ResourceTypeTopic, kafkago.ResourceTypeGroup
	for _, name := range []string{"acl-visible", "acl-hidden", "acl-open"} {
		b.create(name, 1)
	}
	b.send("acl-open", 0, ids(0, 100)...)
	b.permit(topic, "acl-visible", kafkago.ACLOperationTypeDescribe)
	b.permit(topic, "acl-hidden", kafkago.ACLOperationTypeDescribeConfigs)
	b.permit(group, "acl-closed", kafkago.ACLOperationTypeDescribe)

	user := "security.protocol=SASL_PLAINTEXT\n" + login("PLAIN", "plain.PlainLoginModule", "throwaway")
	producer := under("kafka.producer.", user)
	consumer := under("kafka.consumer.", user, "auto.offset.reset=earliest") + "\nkafka.bootstrap.servers=" + b.sasl
	r := newRun(t, ids(0, 100)...).agent(harness.Build(t, new(file).tail("write", "hidden").
		produce("write", b.sasl, "topic=acl-visible", producer).
		add("channels", "hidden", kafkaChannel, "topic=acl-hidden", "groupId=acl-hidden", quick, producer, consumer).roll("hidden", "hidden").
		consume("read", "topic=acl-visible", "groupId=acl-read", consumer).
		consume("group", "topic=acl-open", "groupId=acl-closed", consumer).String()))
	for component, want := range map[string]string{
		"sink=write": "TOPIC_AUTHORIZATION_FAILED", "channel=hidden": "TOPIC_AUTHORIZATION_FAILED",
		"source=read": "TOPIC_AUTHORIZATION_FAILED", "source=group": "GROUP_AUTHORIZATION_FAILED",
	} {
		if line := r.complaint(component); !strings.Contains(line, want) {
			t.Errorf("%s: want %s in: %s", component, want, line)
		}
	}

	b.permit(topic, "acl-visible", kafkago.ACLOperationTypeAll)
	b.permit(topic, "acl-hidden", kafkago.ACLOperationTypeAll)
	b.permit(group, "acl-closed", kafkago.ACLOperationTypeRead)
	for _, sink := range []string{"hidden", "read", "group"} {
		equal(t, sink, bodies(r.waitOut(sink, 100)), ids(0, 100))
	}
}

func TestOAuthTokensAreReplacedBeforeTheyExpire(t *testing.T) {
	b := sharedBroker(t)
	b.create("oauth", 1)
	// The broker takes tokens that are not signed, and checks their times.
	var issued atomic.Int32
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		expires := time.Now().Add(4 * time.Second)
		if id, _, _ := r.BasicAuth(); id == "late" {
			expires = time.Now().Add(-time.Hour)
		} else {
			issued.Add(1)
		}
		encode := base64.RawURLEncoding.EncodeToString
		claims := fmt.Appendf(nil, `{"sub":"flume","exp":%d}`, expires.Unix())
		fmt.Fprintf(w, `{"access_token":"%s.%s."}`, encode([]byte(`{"alg":"none"}`)), encode(claims))
	}))
	defer endpoint.Close()
	oauth := func(prefix, id string) string {
		const classes = "org.apache.kafka.common.security.oauthbearer."
		return under(prefix, "security.protocol=SASL_PLAINTEXT", "sasl.mechanism=OAUTHBEARER", "sasl.oauthbearer.token.endpoint.url="+endpoint.URL,
			"sasl.login.callback.handler.class="+classes+"OAuthBearerLoginCallbackHandler",
			"sasl.jaas.config="+classes+`OAuthBearerLoginModule required clientId="`+id+`" clientSecret="throwaway" extension_pool="p1";`)
	}
	r := newRun(t, "first").agent(harness.Build(t, new(file).tail("c", "late").
		add("channels", "c", kafkaChannel, "brokerList="+b.sasl, "topic=oauth", "groupId=oauth", quick, oauth("kafka.producer.", "edge"), oauth("kafka.consumer.", "edge")).
		roll("c", "c").produce("late", b.sasl, "topic=never", oauth("kafka.producer.", "late")).String()))
	r.waitOut("c", 1)
	if line := r.complaint("sink=late"); !strings.Contains(line, "invalid_token") {
		t.Errorf("an expired token gives: %s", line)
	}
	before := issued.Load()
	eventually(t, "two more tokens", func() bool { return issued.Load() >= before+2 })
	r.append("second")
	equal(t, "events", bodies(r.waitOut("c", 2)), []string{"first", "second"})
	if strings.Contains(r.Log(), "throwaway") {
		t.Error("the log shows the secret")
	}
}

func TestACertificateForAnotherHostIsRefused(t *testing.T) {
	b := sharedBroker(t)
	b.create("misnamed", 1)
	tls := under("kafka.producer.", "security.protocol=SSL", store("truststore", "JKS", b.certs.Trust.JKS))
	r := newRun(t, "line").agent(harness.Build(t, new(file).tail("strict", "lax").
		produce("strict", b.misnamed, "topic=misnamed", tls).
		produce("lax", b.misnamed, "topic=misnamed", tls, "kafka.producer.ssl.disableTLSHostnameVerification=true").String()))
	if line := r.complaint("sink=strict"); !strings.Contains(line, "elsewhere.test") || !strings.Contains(line, "localhost") {
		t.Errorf("want both names in: %s", line)
	}
	equal(t, "records", values(b.waitRecords("misnamed", 1)), []string{"line"})
}
