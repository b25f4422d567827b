package check

import (
	"path"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/regex"
	"github.com/flumec/flumec/compiler/internal/stock"
)

// sampleMillis stands for the time in the name of a sink's file.
const sampleMillis = "1700000000000"

// written is a file that the agent writes, or a sample of the names that it gives.
type written struct {
	dir, name string
	owner     *plan.Component
	setting   *plan.Setting
	sink      *plan.Sink // nil for state
}

// reading is where a source finds files.
type reading struct {
	source  *plan.Source
	setting *plan.Setting
	takes   func(written) bool
}

// ownFiles finds sources that would read the agent's state, or output that returns
// to its sink. The agent skips state, and output that would return at once.
func (c *checker) ownFiles() {
	files, readings := c.writtenFiles(), c.readings()
	for _, r := range readings {
		reported := map[*plan.Component]bool{}
		for _, w := range files {
			if reported[w.owner] || !r.takes(w) {
				continue
			}
			var d *diag.Diagnostic
			switch {
			case w.sink == nil:
				d = c.log.Warnf(diag.OwnFiles, r.setting.Span, "%s matches the state of %s, which it will skip", r.source, w.owner)
			case surelyFeeds(r.source, w.sink):
				d = c.log.Warnf(diag.OwnFiles, r.setting.Span, "%s matches the files that %s writes its events to, which it will skip", r.source, w.owner)
			case leadsTo(r.source, w.sink, files, readings, map[*plan.Source]bool{}):
				d = c.log.Errorf(r.setting.Span, "%s reads the files of %s, and their events come back to that sink for ever", r.source, w.owner)
			default:
				continue
			}
			d.Fix("keep those files in another folder, or narrow the pattern").Note(w.setting.Span, "%s writes to %s", w.owner, w.dir)
			reported[w.owner] = true
		}
	}
}

// surelyFeeds reports whether every route of a source leads to a sink.
func surelyFeeds(source *plan.Source, sink *plan.Sink) bool {
	return !slices.ContainsFunc(source.Routes(), func(r plan.Route) bool {
		return !slices.Contains(r.Required, sink.Channel) && !slices.Contains(r.Optional, sink.Channel)
	})
}

// leadsTo reports whether all of a source's events reach a sink, through other
// sinks' files if need be. An interceptor might drop them on the way.
func leadsTo(source *plan.Source, sink *plan.Sink, files []written, readings []reading, visited map[*plan.Source]bool) bool {
	if visited[source] || len(source.Interceptors) > 0 {
		return false
	}
	visited[source] = true
	if surelyFeeds(source, sink) {
		return true
	}
	for _, w := range files {
		if w.sink == nil || !surelyFeeds(source, w.sink) {
			continue
		}
		for _, next := range readings {
			isSkipped := surelyFeeds(next.source, w.sink)
			if !isSkipped && next.takes(w) && leadsTo(next.source, sink, files, readings, visited) {
				return true
			}
		}
	}
	return false
}

func (c *checker) writtenFiles() (files []written) {
	for _, source := range stock.All[stock.TaildirSource](c.agent) {
		if setting := source.PositionFile; setting.Given {
			dir, name := path.Split(setting.Text.String())
			files = append(files, written{dir: path.Clean(dir), name: name, owner: source.Component, setting: setting})
		}
	}
	for _, channel := range c.agent.Channels {
		storage, ok := stock.Within[stock.FileStorage](channel.Record)
		if !ok {
			continue
		}
		if setting := storage.CheckpointDir; setting.Given {
			files = append(files, written{dir: path.Clean(setting.Text.String()), name: "flumec.checkpoint", owner: channel, setting: setting})
		}
		setting := storage.DataDirs
		dirs, _ := plan.As[plan.List](setting)
		for _, dir := range dirs {
			files = append(files, written{dir: path.Clean(dir), name: "flumec-0000000000000001-1.log", owner: channel, setting: setting})
		}
	}
	for _, sink := range c.agent.Sinks {
		if w, ok := outputOf(sink); ok {
			files = append(files, w)
		}
	}
	return files
}

// outputOf returns a file such as a sink writes, if it writes to the local disk.
func outputOf(sink *plan.Sink) (w written, ok bool) {
	w = written{owner: sink.Component, sink: sink}
	if roll, isRoll := stock.As[stock.FileRollSink](sink.Component); isRoll {
		w.setting = roll.Directory
		w.dir = roll.Directory.Text.String()
		w.name, ok = sampleName(roll)
	}
	if hdfs, isHDFS := stock.As[stock.HDFSSink](sink.Component); isHDFS {
		w.setting = hdfs.Path
		w.dir, ok = strings.CutPrefix(hdfs.Path.Text.String(), "file:")
		w.name = hdfs.FilePrefix.Text.String() + "." + sampleMillis + hdfs.FileSuffix.Text.String()
	}
	w.dir = path.Clean(w.dir)
	return w, ok && w.setting.Given
}

// sampleName returns a name such as a file_roll sink gives, unless a plug-in gives them.
func sampleName(roll stock.FileRollSink) (name string, known bool) {
	manager, known := plan.As[*plan.Component](roll.PathManager)
	if !known {
		return "", false
	}
	affixes, known := stock.Within[stock.FileRollSinkAffixes](manager.Record)
	if !known {
		return "", false
	}
	name = affixes.Prefix.Text.String() + sampleMillis + "-1"
	if extension := affixes.Extension.Text.String(); extension != "" {
		name += "." + extension
	}
	return name, true
}

func (c *checker) readings() (all []reading) {
	for _, source := range c.agent.Sources {
		if spool, ok := stock.As[stock.SpoolDirSource](source.Component); ok && spool.SpoolDir.Given {
			all = append(all, reading{source, spool.SpoolDir, func(w written) bool { return spools(spool, w) }})
		}
		taildir, ok := stock.As[stock.TaildirSource](source.Component)
		if !ok {
			continue
		}
		for _, group := range taildir.Groups.Items {
			files, ok := plan.As[plan.FilePattern](group.Files)
			if !ok {
				continue
			}
			takes := func(w written) bool {
				pattern := strings.Split(path.Clean(files.Dir.String()), "/")
				return folderMatches(pattern, strings.Split(w.dir, "/")) && matchesWhole(files.Name, w.name)
			}
			all = append(all, reading{source, group.Files, takes})
		}
	}
	return all
}

// folderMatches compares the levels of a folder with those of a group's wildcards.
func folderMatches(pattern, levels []string) bool {
	if len(pattern) == 0 {
		return len(levels) == 0
	}
	if pattern[0] == "**" {
		return folderMatches(pattern[1:], levels) || len(levels) > 0 && folderMatches(pattern, levels[1:])
	}
	if len(levels) == 0 {
		return false
	}
	matched, _ := path.Match(pattern[0], levels[0])
	return matched && folderMatches(pattern[1:], levels[1:])
}

// spools reports whether a spooldir source would read a file.
func spools(source stock.SpoolDirSource, w written) bool {
	dir := path.Clean(source.SpoolDir.Text.String())
	names := []string{w.name}
	if w.dir != dir {
		below, inside := strings.CutPrefix(w.dir, dir+"/")
		recursive, _ := plan.As[plan.Bool](source.Recursive)
		if !inside || !bool(recursive) {
			return false
		}
		names = append(names, strings.Split(below, "/")...)
	}
	ignore, ignores := plan.As[plan.Regex](source.IgnorePattern)
	for _, name := range names {
		if strings.HasPrefix(name, ".") || ignores && matchesWhole(ignore.Pattern, name) {
			return false
		}
	}
	include, narrows := plan.As[plan.Regex](source.IncludePattern)
	isFinished := strings.HasSuffix(w.name, source.FileSuffix.Text.String())
	return !isFinished && (!narrows || matchesWhole(include.Pattern, w.name))
}

func matchesWhole(pattern *regex.Pattern, name string) bool {
	matched, _ := pattern.Interpret(regex.Whole).Match([]byte(name))
	return matched
}
