package check

import (
	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/stock"
	"github.com/flumec/flumec/runtime/source/jms/provider"
)

// jms checks that each such source can reach its broker with no Java.
func (c *checker) jms() {
	for _, source := range stock.All[stock.JMSSource](c.agent) {
		factory, given := plan.As[plan.String](source.Factory)
		known, needTLS := provider.Factory(string(factory))
		if given && !known {
			c.log.Errorf(source.Factory.Span, "%s needs that vendor's Java client, and %s reads only ActiveMQ and Artemis", factory, source).
				Fix("pass --jar with the vendor's jars, and --jar with Flume's lib folder, to run Flume's own source in Java")
			continue
		}
		if url, ok := plan.As[plan.String](source.ProviderURL); ok {
			if _, err := provider.Brokers(string(url), needTLS); err != nil {
				c.log.Errorf(source.ProviderURL.Span, "%v", err).
					Note(diag.Span{}, "or pass --jar with the broker's client, and --jar with Flume's lib folder, to run Flume's own source in Java")
			}
		}
		if name, ok := plan.As[plan.String](source.Destination); ok {
			locator, _ := plan.As[plan.String](source.Locator)
			if _, err := provider.Destination(string(name), string(locator)); err != nil {
				c.log.Errorf(source.Destination.Span, "%v", err)
			}
		}
		if source.Durable.IsTrue() {
			at := source.Durable.Span
			if kind, _ := plan.As[plan.String](source.Type); kind == "queue" {
				c.log.Errorf(at, "only a topic has durable subscriptions").Fix("remove this line, since a queue keeps its messages anyway")
			} else if !source.ClientID.Given {
				c.log.Errorf(at, "a durable subscription belongs to a client, and %s has no clientId", source).Fix("set %s", source.ClientID.Key)
			}
		}
	}
}
