package check

import (
	"regexp"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/stock"
)

var (
	// A star after a plain character repeats that character, which is seldom meant.
	globStar = regexp.MustCompile(`[\pL\pN_-]\*`)
	// With any of these, the writer knew that it is a regular expression.
	regexSyntax = regexp.MustCompile(`\\[a-zA-Z]|[()|+^$]|\]\*`)
	globParts   = regexp.MustCompile(`\\.|\.\*|[.*?]`)
)

// shellGlobs finds patterns such as app-*.log, which matches app.log and not app-1.log.
func (c *checker) shellGlobs() {
	for _, source := range stock.All[stock.TaildirSource](c.agent) {
		for _, group := range source.Groups.Items {
			setting := group.Files
			files, ok := plan.As[plan.FilePattern](setting)
			if !ok || !globStar.MatchString(files.NameText) || regexSyntax.MatchString(files.NameText) {
				continue
			}
			repeated := strings.TrimSuffix(globStar.FindString(files.NameText), "*")
			c.log.Warnf(diag.ShellGlob, setting.Span, "%s is a regular expression, in which %s* means any number of %q", files.NameText, repeated, repeated).
				Fix("write %s", strings.ReplaceAll(globAsRegex(files.NameText), `\`, `\\`))
		}
	}
}

func globAsRegex(glob string) string {
	return globParts.ReplaceAllStringFunc(glob, func(part string) string {
		switch part {
		case "*":
			return ".*"
		case "?":
			return "."
		case ".":
			return `\.`
		}
		return part
	})
}
