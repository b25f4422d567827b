//go:build linux

package main

import (
	"fmt"
	"io"
)

// printRows writes the results as a Markdown table.
func printRows(out io.Writer, rows []row) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintln(out, "\n| Workload | flumec, per CPU-second | Flume | Ratio | Ratio to rsyslog | Share of the limit | Ratio by wall time | flumec, peak MB | Flume |")
	fmt.Fprintln(out, "| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: |")
	for _, r := range rows {
		ours, flume := r.results["flumec"], r.results["Flume"]
		fmt.Fprintf(out, "| `%s` | %s | %s | %s | %s | %.0f%% | %s | %.0f | %.0f |\n", r.workload,
			thousands(ours.perCPU), thousands(flume.perCPU), ratio(ours.perCPU, flume.perCPU),
			ratio(ours.perCPU, r.results["rsyslog"].perCPU), 100*ours.perCPU/r.limit,
			ratio(ours.perWall, flume.perWall), ours.peakMB, flume.peakMB)
	}
}

func ratio(a, b float64) string {
	if b == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f", a/b)
}

// thousands rounds to the nearest thousand, and groups the digits.
func thousands(n float64) string {
	k := int(n/1000 + 0.5)
	if k >= 1000 {
		return fmt.Sprintf("%d,%03d,000", k/1000, k%1000)
	}
	return fmt.Sprintf("%d,000", k)
}
