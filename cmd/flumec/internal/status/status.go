// Package status fetches and shows the state of a running agent.
package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/component"
)

const (
	defaultPort = "41414"
	timeout     = 5 * time.Second
	maxReply    = 16 << 20
)

// URL returns where an agent serves its status, given a port, a host, both or a URL.
func URL(address string) string {
	scheme, rest, found := strings.Cut(address, "://")
	if !found {
		scheme, rest = "http", address
	}
	rest, _, _ = strings.Cut(rest, "/")
	host, port, err := net.SplitHostPort(rest)
	switch {
	case strings.Trim(rest, "0123456789") == "":
		host, port = "", rest
	case err != nil:
		host, port = strings.Trim(rest, "[]"), defaultPort
	}
	if host == "" {
		host = "127.0.0.1"
	}
	return scheme + "://" + net.JoinHostPort(host, port) + "/status"
}

// Fetch asks an agent for its status.
func Fetch(ctx context.Context, url string) (s agent.Status, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return s, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return s, fmt.Errorf("%w\nAn agent answers if it was built with --metrics, and started with -Dflume.monitoring.type=http", err)
	}
	defer func() { err = errors.Join(err, response.Body.Close()) }()
	if err := json.NewDecoder(io.LimitReader(response.Body, maxReply)).Decode(&s); err != nil || s.Agent == "" {
		return s, fmt.Errorf("%s answers %s, but not as an agent of flumec's does", url, response.Status)
	}
	return s, nil
}

// totals are the counters that a component's rate comes from.
var totals = map[component.Kind]string{
	component.Source: "EventAcceptedCount", component.Channel: "EventPutSuccessCount", component.Sink: "EventDrainSuccessCount",
}

// Render shows a status, with the rates since an earlier one.
func Render(before, now agent.Status) string {
	var out strings.Builder
	fmt.Fprintf(&out, "agent %s, up %v, configuration %s\n\n", now.Agent, now.Now.Sub(now.Started).Round(time.Second), now.Hash)
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "COMPONENT\tEVENTS/S\tEVENTS\tSTATE")
	for _, kind := range []component.Kind{component.Source, component.Channel, component.Sink} {
		for _, c := range of(now, kind) {
			total, rate := c.Metric(totals[kind]), "-"
			old := of(before, kind)
			if i := slices.IndexFunc(old, func(o agent.ComponentStatus) bool { return o.Name == c.Name }); i >= 0 && before.Started.Equal(now.Started) {
				rate = fmt.Sprintf("%.0f", float64(total-old[i].Metric(totals[kind]))/now.Now.Sub(before.Now).Seconds())
			}
			fmt.Fprintf(table, "%s %s\t%s\t%d\t%s\n", kind, plain(c.Name), rate, total, plain(state(c)))
		}
	}
	_ = table.Flush() // A Builder does not fail.

	out.WriteString("\n")
	for _, c := range of(now, component.Source) {
		writeSourceSum(&out, c)
	}
	for _, c := range of(now, component.Channel) {
		writeChannelSum(&out, c, of(now, component.Sink))
	}
	switch {
	case len(now.Stuck) > 0:
		fmt.Fprintf(&out, "\nSTUCK: %s\n", plain(strings.Join(now.Stuck, "; ")))
	case now.Stopping:
		out.WriteString("\nstopping\n")
	default:
		out.WriteString("\ndelivering\n")
	}
	return out.String()
}

func of(s agent.Status, kind component.Kind) []agent.ComponentStatus {
	return slices.DeleteFunc(slices.Clone(s.Components), func(c agent.ComponentStatus) bool { return c.Kind != kind })
}

// plain keeps a destination's error text from moving the cursor.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func state(c agent.ComponentStatus) string {
	var parts []string
	if size, capacity := c.Metric("ChannelSize"), c.Metric("ChannelCapacity"); capacity > 0 {
		parts = append(parts, fmt.Sprintf("%.0f%% full (%d of %d)", 100*float64(size)/float64(capacity), size, capacity))
	}
	if age := c.Metric("OldestEventAgeMillis"); age >= 1000 {
		parts = append(parts, fmt.Sprintf("oldest %v", time.Duration(age/1000)*time.Second))
	}
	if bytes := c.Metric("BytesBehind"); bytes > 0 {
		parts = append(parts, fmt.Sprintf("%d bytes behind", bytes))
	}
	if groups := c.Metric("UnmatchedGroupCount"); groups > 0 {
		parts = append(parts, fmt.Sprintf("no file matches %d of its filegroups", groups))
	}
	if lag := c.Metric("KafkaConsumerLag"); lag > 0 {
		parts = append(parts, fmt.Sprintf("lag %d", lag))
	}
	if c.Trouble != "" {
		parts = append(parts, "failing: "+c.Trouble)
	} else if len(parts) == 0 {
		return "ok"
	}
	return strings.Join(parts, ", ")
}

func writeSourceSum(out io.Writer, c agent.ComponentStatus) {
	accepted, setAside := c.Metric("EventAcceptedCount"), c.Metric("EventSetAsideCount")
	if dropped := c.Metric("EventFilteredCount") + c.Metric("EventUnmatchedCount"); dropped+setAside > 0 {
		fmt.Fprintf(out, "source %s: %d accepted = %d passed on + %d set aside + %d dropped by rule\n",
			plain(c.Name), accepted, max(accepted-setAside-dropped, 0), setAside, dropped)
	}
}

func writeChannelSum(out io.Writer, c agent.ComponentStatus, sinks []agent.ComponentStatus) {
	var delivered, setAside, dropped int64
	for _, s := range sinks {
		if slices.Contains(s.Channels, c.Name) {
			delivered, setAside = delivered+s.Metric("EventDrainSuccessCount"), setAside+s.Metric("EventSetAsideCount")
			dropped += s.Metric("EventDroppedByRuleCount")
		}
	}
	accepted, earlier, lost := c.Metric("EventPutSuccessCount"), c.Metric("EventRecoveredCount"), c.Metric("EventLostCount")
	if c.Metric("ChannelCapacity") == 0 { // Other agents put to a Kafka channel, and take from it.
		fmt.Fprintf(out, "channel %s: %d accepted here; %d delivered and %d set aside here\n", plain(c.Name), accepted, delivered, setAside)
		return
	}
	unless0 := func(n int64, what string) string {
		if n == 0 {
			return ""
		}
		return fmt.Sprintf(" + %d %s", n, what)
	}
	// The counters are read one after another, so what is on its way counts as queued.
	queued := accepted + earlier - delivered - setAside - lost
	fmt.Fprintf(out, "channel %s: %d accepted%s = %d delivered + %d queued + %d set aside%s%s\n", plain(c.Name),
		accepted, unless0(earlier, "from before"), delivered-dropped, queued, setAside, unless0(dropped, "dropped by rule"), unless0(lost, "lost to damage"))
}
