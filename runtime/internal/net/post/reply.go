package post

import (
	"bytes"
	"net/http"
	"strconv"
	"time"
)

const (
	maxExcerpt = 200
	// maxRetryAfter keeps one wild header, or a wrong clock, from silencing a sink for days.
	maxRetryAfter = time.Hour
)

// Reply is what the server answered.
type Reply struct {
	Status      int
	ContentType string
	Body        []byte // up to maxReply bytes of it

	location   string
	retryAfter time.Duration
}

// Excerpt returns the start of the body, for a log.
func (r Reply) Excerpt() []byte { return bytes.TrimSpace(r.Body[:min(len(r.Body), maxExcerpt)]) }

// IsSuccess reports whether the status is 2xx.
func (r Reply) IsSuccess() bool { return r.Status/100 == 2 }

// Verdict returns what the status alone says of a batch.
func (r Reply) Verdict() Verdict {
	switch r.Status {
	case http.StatusRequestEntityTooLarge:
		return TooLarge
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusProxyAuthRequired,
		http.StatusRequestTimeout, http.StatusUnsupportedMediaType, http.StatusTooManyRequests:
		return Outage // No event can be the cause of these.
	}
	switch r.Status / 100 {
	case 2:
		return Accepted
	case 4:
		return Refused
	}
	return Outage
}

// retryAfter returns how long a reply asks to be left alone, in seconds or until a date.
func retryAfter(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// The date is by the server's clock.
	if serverNow, err := http.ParseTime(header.Get("Date")); err == nil {
		now = serverNow
	}
	return min(until.Sub(now), maxRetryAfter)
}
