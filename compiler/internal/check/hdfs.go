package check

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/stock"
	"github.com/flumec/flumec/runtime/value/zone"
)

// Files that cannot pass one of these are tiny.
const (
	tinySize  = 64 << 10
	tinyCount = 100
)

var (
	hdfsURL     = regexp.MustCompile(`^(?:([A-Za-z][A-Za-z0-9+.-]+):)?(?://([^/]*))?(.*)$`)
	lateValue   = regexp.MustCompile(`\$\{[^}]*\}`)
	anEscape    = regexp.MustCompile(`%[\w{\[]`)
	climbAfter  = regexp.MustCompile(`%.*/\.\.(/|$)`)
	makesAColon = regexp.MustCompile(`:|%c`)
)

func (c *checker) hdfs() {
	for _, sink := range stock.All[stock.HDFSSink](c.agent) {
		c.hdfsPath(sink)
		c.timeZone(sink.TimeZone)
		c.rounding(sink.RoundUnit, sink.RoundValue)
		c.hdfsRolling(sink)
	}
}

// pattern returns a template's text without what only looks like an escape or a separator.
func pattern(s *plan.Setting) string {
	return strings.ReplaceAll(lateValue.ReplaceAllString(s.Text.String(), "$$"), "%%", "_")
}

// hdfsPath finds names that would have every event set aside.
func (c *checker) hdfsPath(sink stock.HDFSSink) {
	path := sink.Path
	url := hdfsURL.FindStringSubmatch(pattern(path))
	if path.Value == nil || url == nil {
		return
	}
	scheme, server := strings.ToLower(url[1]), url[2]
	switch {
	case anEscape.MatchString(server):
		c.log.Errorf(path.Span, "%s has an escape in the name of its server, and events may not choose that", path.Name).
			Fix("end the name with a slash; for several servers, use a sink for each behind a multiplexing selector")
	case scheme == "file" && server != "" && !strings.HasPrefix(server, "$"):
		c.log.Errorf(path.Span, "%s names the server %q, and a file: path has none", path.Name, server).Fix("write three slashes: file:///")
	case scheme == "s3a" && (server == "" || strings.Contains(server, "@")):
		c.log.Errorf(path.Span, "%s must have a bucket's name, and nothing else, after s3a://", path.Name).
			Fix("credentials belong in Hadoop's XML files or the environment")
	}
	for _, s := range []*plan.Setting{sink.Path, sink.FilePrefix, sink.FileSuffix, sink.InUsePrefix, sink.InUseSuffix} {
		text := pattern(s)
		if s == path {
			text = url[3]
		}
		if t, ok := plan.As[plan.Template](s); ok && len(t.Headers()) > 0 && climbAfter.MatchString(text) {
			c.log.Errorf(s.Span, "%s has a header and a .. after its first escape, so every event would be set aside as leading out of its folder", s.Name).
				Fix("write the folder without the ..")
		}
		if (scheme == "hdfs" || scheme == "viewfs" || scheme == "" && !strings.HasPrefix(pattern(path), "$")) && makesAColon.MatchString(text) {
			c.log.Errorf(s.Span, "%s puts a colon in a name, which HDFS does not allow", s.Name).Fix("use a dash, or nothing")
		}
	}
}

func (c *checker) timeZone(s *plan.Setting) {
	if id, ok := plan.As[plan.String](s); ok {
		if _, err := zone.Load(string(id)); err != nil {
			c.log.Warnf(diag.BadValue, s.Span, "%v", err)
		}
	}
}

func (c *checker) rounding(unit, value *plan.Setting) {
	word, known := plan.As[plan.String](unit)
	units, name := []string{"second", "minute", "hour"}, strings.ToLower(string(word))
	if n, _ := plan.As[plan.Int](value); name == "hour" && n > 24 {
		c.log.Errorf(value.Span, "%s must be at most 24 when %s is hour", value.Name, unit.Name)
	} else if known && !slices.Contains(units, name) {
		c.log.Warnf(diag.BadValue, unit.Span, "%s is not second, minute or hour, so times are not rounded", unit.Name).Suggest(name, units)
	}
}

func (c *checker) hdfsRolling(sink stock.HDFSSink) {
	size, count, interval, idle := sink.RollSize, sink.RollCount, sink.RollInterval, sink.IdleTimeout
	var (
		limits, keys []string
		at           = sink.Span
	)
	for _, t := range []struct {
		*plan.Setting
		tiny plan.Int
		unit string
	}{{count, tinyCount, "events"}, {size, tinySize, "bytes"}} {
		if n, ok := plan.As[plan.Int](t.Setting); ok && n > 0 && n <= t.tiny {
			limits = append(limits, t.Text.String()+" "+t.unit+isDefault(t.Setting))
			keys = append(keys, t.Name)
			if t.Given {
				at = t.Span
			}
		}
	}
	if limits != nil {
		c.log.Warnf(diag.TinyFiles, at, "%s ends a file after %s, whatever its other limits are", sink, strings.Join(limits, " or ")).
			Fix("set %s to 0 for no limit, or much higher", strings.Join(keys, " and "))
	}

	off := func(s *plan.Setting) bool {
		d, ok := plan.As[plan.Duration](s)
		return ok && time.Duration(d) <= 0
	}
	if off(interval) && off(idle) {
		c.log.Warnf(diag.UnclosedFiles, interval.Span, "%s has neither %s nor %s, so a file that gets no more events stays in use until the agent stops",
			sink, interval.Name, idle.Name).Fix("set %s to the seconds that a file may be quiet", idle.Name)
	}
}
