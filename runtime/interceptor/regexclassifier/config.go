// Package regexclassifier is the interceptor that labels events by their body.
package regexclassifier

import (
	"fmt"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/regex"
)

// Config describes an interceptor that sets a header to the value of the first
// rule whose pattern is found in the body. Flume has no such type.
//
//flumec:component interceptor regex_classifier
type Config struct {
	// The header to set.
	Header string `key:"header" flags:"required header"`
	// The names of the rules, in the order to try them.
	Rules []Rule `key:"rules" flags:"required"`
	// The value when no rule matches. Without it, such an event passes unchanged.
	Default string `key:"default"`
}

// Rule is one class of events.
type Rule struct {
	// The rule's name.
	Name string `flags:"name"`
	// The pattern, which may match anywhere in the body.
	Regex regex.Matcher `key:"rules.$.regex" flags:"required"`
	// The header's value, if not the rule's name.
	Value string `key:"rules.$.value"`
}

// Interceptor sets one header.
type Interceptor struct {
	config   Config
	values   [][]byte
	fallback []byte
}

// New returns a regex_classifier interceptor.
func New(c Config) *Interceptor {
	i := &Interceptor{config: c, fallback: []byte(c.Default)}
	for _, rule := range c.Rules {
		if rule.Value == "" {
			rule.Value = rule.Name
		}
		i.values = append(i.values, []byte(rule.Value))
	}
	return i
}

// Intercept implements interceptor.Interceptor.
func (i *Interceptor) Intercept(e *event.Draft) bool {
	for n := range i.config.Rules {
		rule := &i.config.Rules[n]
		if found, err := rule.Regex.Match(e.Body); err != nil {
			return e.Reject(fmt.Errorf("regex_classifier: rule %s: %w", rule.Name, err))
		} else if found {
			e.SetHeader(i.config.Header, i.values[n])
			return true
		}
	}
	if len(i.fallback) > 0 {
		e.SetHeader(i.config.Header, i.fallback)
	}
	return true
}
