package resolve

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/runtime/value/substitute"
)

// choose resolves a reference whose name holds a late value, as ${${sys:stage}_BIND}
// does. The agent gets every key that the name may turn out to be.
func (x *expansion) choose(written string, name plan.Text, fallback substitute.Fallback[plan.Text]) (plan.Text, error) {
	keys, err := x.keysThatFit(name)
	if err != nil {
		return nil, err
	}
	late := &plan.Late{Origin: plan.Key, KeyName: name}
	for _, key := range keys {
		x.chosenKeys[key] = true
		value, err := x.walk.Value(key, x.entries[key].Value)
		if err != nil {
			return nil, err
		}
		late.Choices = append(late.Choices, plan.Choice{Key: key, Value: value})
	}

	late.Fallback, err = expandFallback(fallback)
	if err != nil {
		return nil, err
	}
	if fallback == nil && len(keys) == 0 {
		return nil, fmt.Errorf("no key has a name that fits %s", name)
	}
	return plan.Text{{Text: written, Late: late}}, nil
}

// keysThatFit returns the keys that name may be, whatever its late values are.
func (x *expansion) keysThatFit(name plan.Text) (keys []string, err error) {
	var pattern strings.Builder
	for _, part := range name {
		switch {
		case part.Late != nil:
			pattern.WriteString(".*")
		case strings.Contains(part.Text, ":"):
			return nil, errors.New("a late value can choose among the file's keys, but cannot name a variable or a property")
		default:
			pattern.WriteString(regexp.QuoteMeta(part.Text))
		}
	}
	fits, err := regexp.Compile("^" + pattern.String() + "$")
	if err != nil {
		return nil, err
	}
	// With no text of its own, a name would bring every setting into the binary,
	// even the passwords of other agents.
	hasText := slices.ContainsFunc(name, func(p plan.Part) bool { return p.Late == nil && p.Text != "" })
	x.expanded += len(x.ordered) // The search counts towards the limit too.
	for _, e := range x.ordered {
		isSetting := slices.Contains(lists, cut(e.Key).list)
		if fits.MatchString(e.Key) && !x.walk.IsExpanding(e.Key) && (hasText || !isSetting) {
			keys = append(keys, e.Key)
		}
	}
	return keys, nil
}
