// Package elasticsearch is the sink that indexes events in Elasticsearch or OpenSearch.
package elasticsearch

import (
	"time"

	"github.com/flumec/flumec/runtime/escape"
)

// Config describes a sink that indexes each event as a document, through the
// bulk HTTP API of Elasticsearch 7.5 or later, or of OpenSearch.
//
//flumec:component sink elasticsearch org.apache.flume.sink.elasticsearch.ElasticSearchSink
//flumec:destination indexName IndexName
//flumec:ignore clusterName -- Only the transport protocol names the cluster.
//flumec:warn indexType -- Elasticsearch has had no document types since version 8.
//flumec:warn ttl -- documents no longer expire one by one; have a lifecycle policy delete old indexes.
//flumec:warn indexNameBuilder.dateFormat indexNameBuilder.timeZone -- Flume never read it either: the date is yyyy-MM-dd in UTC.
//flumec:refuse ssl ssl.* shield.* xpack.* -- for TLS, begin each of hostNames with https:// and set truststore.
type Config struct {
	// The servers, separated by commas: host, host:port or a URL. They take turns.
	// A host alone means port 9200.
	HostNames []string `key:"hostNames" sep:"," flags:"required place"`
	// Both speak HTTP here. With rest, a host alone means port 80, as in Flume.
	Client string `key:"client" default:"transport" oneof:"transport rest"`
	// The index, or the start of its name. It takes escapes.
	IndexName escape.Template `key:"indexName" default:"flume" flags:"place"`
	// The time-based builder adds -yyyy-MM-dd in UTC, from the header timestamp,
	// else @timestamp, else the clock. The simple one adds nothing.
	IndexNameBuilder string `key:"indexNameBuilder" default:"org.apache.flume.sink.elasticsearch.TimeBasedIndexNameBuilder" oneof:"org.apache.flume.sink.elasticsearch.TimeBasedIndexNameBuilder org.apache.flume.sink.elasticsearch.SimpleIndexNameBuilder"`
	// The shape of the documents.
	Serializer string `key:"serializer" default:"org.apache.flume.sink.elasticsearch.ElasticSearchLogStashEventSerializer" oneof:"org.apache.flume.sink.elasticsearch.ElasticSearchLogStashEventSerializer org.apache.flume.sink.elasticsearch.ElasticSearchDynamicSerializer"`
	// The most events in one take. One request may carry several takes.
	BatchSize int `key:"batchSize" default:"100" min:"1" flags:"batch"`

	// How long one request may take. Flume has neither this key nor those below.
	RequestTimeout time.Duration `key:"requestTimeout" default:"90000" unit:"ms" min:"1"`
	// The user to log in as.
	Username string `key:"username"`
	// That user's password.
	Password string `key:"password" when:"Username" flags:"secret required"`
	// The two together, as user:password.
	ShieldUser string `key:"shieldUser" flags:"secret"`
	// An API key in its encoded form, in place of a user.
	APIKey string `key:"apiKey" flags:"secret"`
	// The certificates to trust for https, as JKS, PKCS12 or PEM. Without it:
	// javax.net.ssl.trustStore, else the system's.
	Truststore string `key:"truststore"`
	// The password of that file.
	TruststorePassword string `key:"truststore-password" flags:"secret"`
	// The key and certificate for a server that asks for them. Without it: javax.net.ssl.keyStore.
	Keystore string `key:"keystore"`
	// The password of that file.
	KeystorePassword string `key:"keystore-password" flags:"secret"`
}

const (
	simpleBuilder     = "org.apache.flume.sink.elasticsearch.SimpleIndexNameBuilder"
	dynamicSerializer = "org.apache.flume.sink.elasticsearch.ElasticSearchDynamicSerializer"
)
