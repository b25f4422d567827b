package monitor

import (
	"math"
	"strconv"
	"strings"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/component"
)

// Keys that Flume has for every component of a kind, and that ours keep only
// where they mean something.
var alwaysThere = map[component.Kind][]string{
	component.Source: {"OpenConnectionCount"},
	component.Sink:   {"ConnectionCreatedCount", "ConnectionClosedCount", "ConnectionFailedCount", "ChannelReadFail"},
}

// flumeMetrics returns what Flume's /metrics does: by "KIND.name", then by key, as text.
func flumeMetrics(status agent.Status) map[string]map[string]string {
	all := map[string]map[string]string{}
	for _, c := range status.Components {
		kind := strings.ToUpper(string(c.Kind))
		values := map[string]string{"Type": kind, "StartTime": strconv.FormatInt(status.Started.UnixMilli(), 10), "StopTime": "0"}
		for _, name := range alwaysThere[c.Kind] {
			values[name] = "0"
		}
		for _, m := range c.Metrics {
			values[m.Name] = strconv.FormatInt(m.Value, 10)
		}
		if c.Kind == component.Channel {
			values["ChannelFillPercentage"] = javaDouble(fill(c) * 100)
		}
		if _, onDisk := values["CheckpointWriteErrorCount"]; onDisk {
			values["Open"], values["Closed"], values["Unhealthy"], values["CheckpointBackupWriteErrorCount"] = "true", "0", "0", "0"
			if c.Trouble != "" {
				values["Unhealthy"] = "1"
			}
		}
		all[kind+"."+c.Name] = values
	}
	return all
}

func fill(c agent.ComponentStatus) float64 {
	if capacity := c.Metric("ChannelCapacity"); capacity > 0 {
		return float64(c.Metric("ChannelSize")) / float64(capacity)
	}
	return 0
}

// javaDouble writes a number that is not negative as Double.toString does.
func javaDouble(f float64) string {
	format := byte('f')
	if f != 0 && (f < 1e-3 || f >= 1e7) && !math.IsInf(f, 0) {
		format = 'E'
	}
	digits, exponent, scientific := strings.Cut(strconv.FormatFloat(f, format, -1, 64), "E")
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	if n, _ := strconv.Atoi(exponent); scientific {
		digits += "E" + strconv.Itoa(n)
	}
	return digits
}
