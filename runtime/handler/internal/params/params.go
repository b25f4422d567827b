// Package params makes headers of a request's parameters.
package params

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/handler"
	"github.com/flumec/flumec/runtime/internal/net/intake"
)

// Append appends the parameters of a query or a form. The first value of a name
// wins. Unlike package url, and like Jetty, it takes a semicolon as text.
func Append(headers []event.Header, query string) ([]event.Header, error) {
	count := 0
	for pair := range strings.SplitSeq(query, "&") {
		if count++; count > intake.MaxEventHeaders {
			return nil, handler.Refuse(http.StatusRequestEntityTooLarge, "the request has more than %d parameters", intake.MaxEventHeaders)
		}
		name, value, _ := strings.Cut(pair, "=")
		name, err := url.QueryUnescape(name)
		if err == nil {
			value, err = url.QueryUnescape(value)
		}
		if err != nil {
			return nil, handler.Refuse(http.StatusBadRequest, "a parameter is not valid: %v", err)
		}
		if e := (event.Event{Headers: headers}); pair != "" && !e.Has(name) {
			headers = append(headers, event.Header{Name: name, Value: []byte(value)})
		}
	}
	return headers, nil
}
