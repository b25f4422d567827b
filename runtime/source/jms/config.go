// Package jms is the source that reads a queue or a topic of ActiveMQ or Artemis.
package jms

import "github.com/flumec/flumec/runtime/charset"

// Config describes a source that reads a JMS queue or topic of ActiveMQ or
// Artemis, over AMQP 1.0. It acknowledges a message once no crash can lose it.
//
//flumec:component source jms org.apache.flume.source.jms.JMSSource
//flumec:sets *
//flumec:rereads if Type=queue
//flumec:rereads if Durable=true
//flumec:ignore connectionFactory -- There is no JNDI: providerURL names the broker.
//flumec:ignore pollTimeout errorThreshold backoffSleepIncrement maxBackoffSleep -- The broker pushes messages, and every failure renews the connection.
//flumec:warn converter.charset -- Flume never read it either; the key that works is converter.converter.charset.
type Config struct {
	// The class of ActiveMQ's, Artemis's or Qpid's factory.
	Factory string `key:"initialContextFactory" flags:"required early"`
	// The broker: amqp://host:port, amqps://host:port, or several in failover:(...).
	ProviderURL string `key:"providerURL" flags:"required"`
	// The name of the queue or topic.
	Destination string `key:"destinationName" flags:"required identity"`
	// Which of the two it is.
	Type string `key:"destinationType" oneof:"queue topic" flags:"required"`
	// With JNDI, the name must begin with dynamicQueues/ or dynamicTopics/.
	Locator string `key:"destinationLocator" default:"CDI" oneof:"CDI JNDI"`
	// A JMS selector, which the broker applies.
	Selector string `key:"messageSelector"`
	// The user to log in as.
	UserName string `key:"userName"`
	// The file that holds that user's password.
	PasswordFile string `key:"passwordFile" when:"UserName"`
	// The most messages in one put.
	BatchSize int `key:"batchSize" default:"100" min:"1" max:"1000000" flags:"batch"`
	// The name of this client at the broker.
	ClientID string `key:"clientId" flags:"state"`
	// Whether the broker keeps a topic's messages while the agent is away.
	Durable bool `key:"createDurableSubscription" default:"false" flags:"early"`
	// The name of that subscription.
	Subscription string `key:"durableSubscriptionName" when:"Durable" flags:"required state"`
	// How a message becomes an event. There is one way.
	Converter string `key:"converter.type" default:"DEFAULT" oneof:"DEFAULT org.apache.flume.source.jms.DefaultJMSMessageConverter$Builder"`
	// The encoding that text messages get.
	Charset charset.Charset `key:"converter.converter.charset" default:"UTF-8"`
}
