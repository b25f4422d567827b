// Package solr is the sink that runs a compiled Kite morphline, and the commands
// with which that morphline writes to Solr.
package solr

import (
	"time"

	"github.com/flumec/flumec/runtime/value/morphline"
)

// Config describes a sink that passes each event through a morphline, whose
// loadSolr commands send documents to Solr or SolrCloud.
//
//flumec:component sink morphline_solr org.apache.flume.sink.solr.morphline.MorphlineSolrSink org.apache.flume.sink.solr.morphline.MorphlineSink
//flumec:loses -- it drops the events that its morphline does not load
//flumec:ignore batchDurationMillis -- The sink never waits to fill a batch.
//flumec:ignore recoverableExceptionClasses isIgnoringRecoverableExceptions -- An outage is always retried, and drops nothing.
//flumec:refuse kerberos* -- there is no Kerberos for Solr; log in with username and password.
//flumec:refuse ssl ssl.* keystore* truststore* -- for TLS, use an https:// solrUrl or the cluster's urlScheme, and start the agent with -Djavax.net.ssl.trustStore.
type Config struct {
	File morphline.File
	// The most events in one take. One request may carry several takes.
	BatchSize int `key:"batchSize" default:"1000" min:"1" flags:"batch"`
	// Whether an event on which a command raises an error is dropped and counted, or else set aside.
	ProductionMode bool `key:"isProductionMode" default:"false"`
	// What runs the morphline. There is one way.
	Handler string `key:"handlerClass" default:"org.apache.flume.sink.solr.morphline.MorphlineHandlerImpl" oneof:"org.apache.flume.sink.solr.morphline.MorphlineHandlerImpl"`

	// How long one request may take. Flume has neither this key nor those below.
	RequestTimeout time.Duration `key:"requestTimeout" default:"90000" unit:"ms" min:"1"`
	// The user to log in as, with basic authentication.
	Username string `key:"username"`
	// That user's password.
	Password string `key:"password" when:"Username" flags:"secret required"`
}
