package check

import (
	"path"
	"regexp"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/stock"
)

func (c *checker) priorities() {
	for _, failover := range stock.All[stock.Failover](c.agent) {
		priorities := failover.Priorities.Items
		first := map[plan.Int]*stock.FailoverPriority{}
		for _, p := range priorities {
			rank, ok := plan.As[plan.Int](p.Rank)
			if other := first[rank]; ok && other != nil {
				c.log.Warnf(diag.SamePriority, p.Rank.Span, "sinks %q and %q have the same priority: Flume never uses one of them, and flumec prefers the one listed first",
					other.Sink.Text.String(), p.Sink.Text.String()).Fix("give each its own")
			} else if ok {
				first[rank] = &p
			}
		}
	}
}

func (c *checker) extractors() {
	for _, extractor := range stock.All[stock.RegexExtractor](c.agent) {
		pattern, ok := plan.As[plan.Regex](extractor.Regex)
		serializers := extractor.Serializers
		if groups := serializers.Items; ok && len(groups) > pattern.Groups() {
			c.log.Warnf(diag.NoEffect, serializers.Span, "%s has more serializers (%d) than its pattern has groups (%d), so the header %q is never set",
				extractor, len(groups), pattern.Groups(), groups[pattern.Groups()].Name.Text.String()).
				Fix("put parentheses around each part of the pattern that you want")
		}
	}
}

var tailFollows = regexp.MustCompile(`(^|[\s/;|&])(tail\s+([^|;&]*\s)?(-[a-zA-Z0-9]*[fF]|--follow)|tailf\s)`)

func (c *checker) execTail() {
	for _, source := range stock.All[stock.ExecSource](c.agent) {
		if command := source.Command; tailFollows.MatchString(command.Text.String()) {
			c.log.Warnf(diag.ExecTail, command.Span, "%s runs tail, so each restart loses or repeats lines", source).
				Fix("a TAILDIR source remembers its position")
		}
	}
}

func (c *checker) positionFiles() {
	first := map[string]*stock.TaildirSource{}
	for _, source := range stock.All[stock.TaildirSource](c.agent) {
		file := source.PositionFile
		name := path.Clean(file.Text.String())
		if other := first[name]; other != nil {
			c.log.Errorf(file.Span, "%s and %s have the same positionFile%s, and would overwrite each other's positions", other, source, isDefault(file)).
				Fix("give each its own; that changes the state path, so copy the present file to each new one first").
				Note(other.PositionFile.Span, "%s has it here", other)
		}
		first[name] = &source
	}
}
