// Package provider reads where a JMS source connects, for the compiler and the agent alike.
package provider

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
)

// Broker is one AMQP listener.
type Broker struct {
	Host, Port string
	TLS        bool
}

// Address returns host:port.
func (b Broker) Address() string { return net.JoinHostPort(b.Host, b.Port) }

// Brokers reads a providerURL. With needTLS, all must have that. Errors do not
// repeat the URL, which may hold a password.
func Brokers(providerURL string, needTLS bool) (brokers []Broker, err error) {
	list, failover := strings.CutPrefix(providerURL, "failover:")
	list = strings.TrimPrefix(list, "//")
	options := ""
	if inner, ok := strings.CutPrefix(list, "("); ok {
		list, options, _ = strings.Cut(inner, ")")
	}
	var (
		mended   []string
		openWire bool
	)
	for entry := range strings.SplitSeq(list, ",") {
		u, err := url.Parse(strings.TrimSpace(entry))
		if err != nil || u.Hostname() == "" || u.Scheme == "vm" {
			return nil, errors.New("providerURL must be amqp://host:port, amqps://host:port, or several in failover:(...)")
		}
		b := Broker{Host: u.Hostname(), Port: cmp.Or(u.Port(), "5672")}
		scheme := "amqp://"
		if needTLS || u.Scheme == "amqps" || u.Scheme == "https" || strings.HasSuffix(u.Scheme, "ssl") || u.Query().Get("sslEnabled") == "true" {
			b.Port, b.TLS, scheme = cmp.Or(u.Port(), "5671"), true, "amqps://"
		}
		switch mended = append(mended, scheme+net.JoinHostPort(b.Host, "PORT")); {
		case u.Scheme != "amqp" && u.Scheme != "amqps":
			openWire = true
		case u.User != nil:
			return nil, errors.New("providerURL cannot hold a login; set userName and passwordFile")
		case b.TLS && u.Scheme == "amqp":
			return nil, errors.New("this source asks for TLS, so providerURL must begin with amqps://")
		}
		brokers, options = append(brokers, b), options+u.RawQuery
	}
	if openWire {
		line := strings.Join(mended, ",")
		if failover || len(mended) > 1 {
			line = "failover:(" + line + ")"
		}
		return nil, fmt.Errorf("this source speaks AMQP 1.0, and not OpenWire or Artemis's core protocol; "+
			"write providerURL = %s, where PORT is that of the broker's AMQP connector", line)
	}
	if options != "" {
		return nil, errors.New("the options after ? in providerURL are for a Java client; remove them, and give TLS stores as -Djavax.net.ssl settings")
	}
	return brokers, nil
}

// Destination returns the broker's name for a destination. Of JNDI names, only
// the dynamic ones say what that is.
func Destination(name, locator string) (string, error) {
	if locator != "JNDI" {
		return name, nil
	}
	if kind, rest, _ := strings.Cut(name, "/"); rest != "" && (kind == "dynamicQueues" || kind == "dynamicTopics") {
		return rest, nil
	}
	return "", fmt.Errorf("there is no JNDI to look up %q in; write the broker's own name in destinationName, and remove destinationLocator", name)
}

// Factory reports whether a class is that of ActiveMQ, Artemis or Qpid JMS, and whether it asks for TLS.
func Factory(class string) (known, needTLS bool) {
	switch class {
	case "org.apache.activemq.jndi.ActiveMQSslInitialContextFactory":
		return true, true
	case "org.apache.activemq.jndi.ActiveMQInitialContextFactory", "org.apache.activemq.jndi.ActiveMQWASInitialContextFactory",
		"org.apache.activemq.artemis.jndi.ActiveMQInitialContextFactory", "org.apache.qpid.jms.jndi.JmsInitialContextFactory":
		return true, false
	}
	return false, false
}
