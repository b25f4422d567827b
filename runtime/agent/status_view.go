package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/sink"
)

// StatusView is how the status commands of an agent and of flumec show a status.
type StatusView struct {
	Watch    bool
	JSON     bool
	Interval time.Duration // between two looks
}

// Show writes a status once or, with Watch, until ctx ends.
func (v StatusView) Show(ctx context.Context, out *os.File, fetch func() (Status, error)) error {
	before, err := fetch()
	if err != nil {
		return err
	}
	if v.JSON {
		// It has no rates, so it needs no second look.
		if err := json.NewEncoder(out).Encode(before); err != nil || !v.Watch {
			return err
		}
	}
	info, err := out.Stat()
	redraws := v.Watch && !v.JSON && err == nil && info.Mode()&os.ModeCharDevice != 0
	for component.Sleep(ctx, v.Interval) {
		now, err := fetch()
		if redraws {
			fmt.Fprint(out, "\x1b[H\x1b[2J")
		}
		switch {
		case err != nil && !v.Watch:
			return err
		case err != nil:
			if ctx.Err() == nil {
				fmt.Fprintln(os.Stderr, err) // It may be restarting.
			}
			continue
		case v.JSON:
			err = json.NewEncoder(out).Encode(now)
		default:
			_, err = out.WriteString(renderStatus(before, now))
		}
		if err != nil || !v.Watch {
			return err
		}
		before = now
	}
	return nil
}

// totals are the counters that a component's rate comes from.
var totals = map[component.Kind]string{
	component.Source: "EventAcceptedCount", component.Channel: "EventPutSuccessCount", component.Sink: "EventDrainSuccessCount",
}

// renderStatus shows a status, with the rates since an earlier one.
func renderStatus(before, now Status) string {
	var out strings.Builder
	fmt.Fprintf(&out, "agent %s, up %v, configuration %s\n\n", plain(now.Agent), now.Now.Sub(now.Started).Round(time.Second), plain(now.Hash))
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "COMPONENT\tEVENTS/S\tEVENTS\tSTATE")
	for _, kind := range []component.Kind{component.Source, component.Channel, component.Sink} {
		for _, c := range now.ofKind(kind) {
			total, rate := c.Metric(totals[kind]), "-"
			old := before.ofKind(kind)
			if i := slices.IndexFunc(old, func(o ComponentStatus) bool { return o.Name == c.Name }); i >= 0 && before.Started.Equal(now.Started) {
				rate = fmt.Sprintf("%.0f", float64(total-old[i].Metric(totals[kind]))/now.Now.Sub(before.Now).Seconds())
			}
			fmt.Fprintf(table, "%s %s\t%s\t%d\t%s\n", kind, plain(c.Name), rate, total, plain(describeState(c)))
		}
	}
	_ = table.Flush() // A Builder does not fail.

	out.WriteString("\n")
	for _, c := range now.ofKind(component.Source) {
		writeSourceSum(&out, c)
		for _, i := range c.Interceptors {
			fmt.Fprintf(&out, "interceptor %s.%s: %d dropped, %d failed\n", plain(c.Name), plain(i.Name), i.Dropped, i.Failed)
		}
	}
	for _, c := range now.ofKind(component.Channel) {
		writeChannelSum(&out, c, now.ofKind(component.Sink))
	}
	if now.FailedUpgrade != nil {
		fmt.Fprintf(&out, "\nan upgrade failed %v ago, so this is still the old agent; the log says why\n", now.Now.Sub(*now.FailedUpgrade).Round(time.Second))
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

func (s Status) ofKind(kind component.Kind) []ComponentStatus {
	return slices.DeleteFunc(slices.Clone(s.Components), func(c ComponentStatus) bool { return c.Kind != kind })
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

func describeState(c ComponentStatus) string {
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

func writeSourceSum(out io.Writer, c ComponentStatus) {
	accepted, setAside := c.Metric("EventAcceptedCount"), c.Metric("EventSetAsideCount")
	if dropped := c.Metric("EventFilteredCount") + c.Metric("EventUnmatchedCount"); dropped+setAside > 0 {
		fmt.Fprintf(out, "source %s: %d accepted = %d passed on + %d set aside + %d dropped by rule\n",
			plain(c.Name), accepted, max(accepted-setAside-dropped, 0), setAside, dropped)
	}
}

func writeChannelSum(out io.Writer, c ComponentStatus, sinks []ComponentStatus) {
	var delivered, setAside, dropped int64
	for _, s := range sinks {
		if slices.Contains(s.Channels, c.Name) {
			delivered, setAside = delivered+s.Metric("EventDrainSuccessCount"), setAside+s.Metric("EventSetAsideCount")
			dropped += s.Metric(sink.DroppedCounter)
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
