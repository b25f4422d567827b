package monitor

import (
	"fmt"
	"io"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/component"
)

var (
	wordStart   = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	notInAName  = regexp.MustCompile(`[^a-z0-9_]`)
	labelEscape = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
)

// family returns a metric's name and value by Prometheus's conventions:
// EventAcceptedCount of a source is flume_source_event_accepted_total.
func family(kind component.Kind, m component.Metric) (name string, value float64) {
	name, value = strings.TrimSuffix(m.Name, "Count"), float64(m.Value)
	for _, suffix := range []string{"Millis", "Timer"} {
		if stem, ok := strings.CutSuffix(name, suffix); ok {
			name, value = stem+"Seconds", value/1000
		}
	}
	name = notInAName.ReplaceAllString(strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2")), "_")
	name = "flume_" + string(kind) + "_" + strings.TrimPrefix(name, string(kind)+"_")
	if !m.Gauge {
		name += "_total"
	}
	return name, value
}

func writePrometheus(w io.Writer, status agent.Status) {
	families := map[string]*strings.Builder{}
	add := func(name, help, labels string, value float64) {
		if families[name] == nil {
			kind := "gauge"
			if strings.HasSuffix(name, "_total") {
				kind = "counter"
			}
			families[name] = new(strings.Builder)
			fmt.Fprintf(families[name], "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, labelEscape.Replace(help), kind)
		}
		fmt.Fprintf(families[name], "%s{%s} %s\n", name, labels, strconv.FormatFloat(value, 'f', -1, 64))
	}
	label := func(name, value string) string {
		return name + `="` + labelEscape.Replace(strings.ToValidUTF8(value, "\uFFFD")) + `"`
	}
	truth := func(b bool) float64 {
		if b {
			return 1
		}
		return 0
	}

	own := label("agent", status.Agent)
	add("flume_agent_info", "Always 1, with flumec's version and the configuration's hash.", own+","+label("version", status.Version)+","+label("hash", status.Hash), 1)
	add("flume_agent_start_time_seconds", "When the agent started.", own, float64(status.Started.Unix()))
	add("flume_agent_goroutines", "Goroutines that exist.", own, float64(runtime.NumGoroutine()))
	add("flume_agent_delivering", "0 if some flow is stuck.", own, truth(len(status.Stuck) == 0))
	for _, c := range status.Components {
		labels := own + "," + label("component", c.Name)
		add("flume_"+string(c.Kind)+"_failing", "1 while the component cannot work.", labels, truth(c.Trouble != ""))
		if c.Kind == component.Channel {
			add("flume_channel_fill_ratio", "The share of its capacity that is used.", labels, fill(c))
		}
		for _, m := range c.Metrics {
			name, value := family(c.Kind, m)
			add(name, "The key "+m.Name+" of /metrics.", labels, value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(families)) {
		fmt.Fprint(w, families[name])
	}
}
