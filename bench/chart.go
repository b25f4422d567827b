//go:build linux

package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// writeChart draws each workload's ratio to Flume as an SVG bar chart.
func writeChart(path string, rows []row) error {
	const left, top, step, span = 90, 44, 26, 470
	ratioOf := func(r row) float64 { return r.results["flumec"].perCPU / r.results["Flume"].perCPU }
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.results["Flume"].perCPU == 0 })
	largest := 1.0
	for _, r := range rows {
		largest = max(largest, ratioOf(r))
	}

	var svg strings.Builder
	bottom := top + step*len(rows)
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="640" height="%d" font-family="sans-serif" font-size="13">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="12" y="24" font-weight="bold">Events per CPU-second, as a multiple of Flume 1.11 (the dashed line)</text>
`, bottom+10)
	for i, r := range rows {
		y, width := top+step*i, span*ratioOf(r)/largest
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y+14, r.workload)
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.0f" height="18" fill="#2b7bb9"/>`, left, y, width)
		fmt.Fprintf(&svg, `<text x="%.0f" y="%d">%.1f×</text>`+"\n", left+width+6, y+14, ratioOf(r))
	}
	fmt.Fprintf(&svg, `<path d="M%.0f %dV%d" stroke="#000" stroke-dasharray="3"/>
</svg>
`, left+span/largest, top-6, bottom)
	return os.WriteFile(path, []byte(svg.String()), 0o666)
}
