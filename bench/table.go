//go:build linux

package main

import (
	"fmt"
	"io"
)

// printHeading begins a Markdown table of rows.
func printHeading(out io.Writer) {
	fmt.Fprintln(out, "\n| Workload | flumec, per CPU-second | Flume | Ratio | Ratio to rsyslog | Share of the limit | flumec, per second | Ratio by wall time | flumec, peak MB | Flume |")
	fmt.Fprintln(out, "| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: |")
}

// printRow writes a workload's row, and one more if flumec also ran on one core.
func printRow(out io.Writer, r row) {
	flume := r.results["Flume"]
	flumeRate, flumePeak := "-", "-"
	if flume.perCPU > 0 {
		flumeRate = thousands(flume.perCPU)
		flumePeak = fmt.Sprintf("%.0f", flume.peakMB)
	}
	line := func(title string, ours result) {
		fmt.Fprintf(out, "| %s | %s | %s | %s | %s | %.0f%% | %s | %s | %.0f | %s |\n", title,
			thousands(ours.perCPU), flumeRate, ratio(ours.perCPU, flume.perCPU),
			ratio(ours.perCPU, r.results["rsyslog"].perCPU), 100*ours.perCPU/r.limit,
			thousands(ours.perWall), ratio(ours.perWall, flume.perWall), ours.peakMB, flumePeak)
	}
	line("`"+r.workload+"`", r.results["flumec"])
	if confined, ran := r.results[onOneCore]; ran {
		line("`"+r.workload+"` on one core", confined)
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
