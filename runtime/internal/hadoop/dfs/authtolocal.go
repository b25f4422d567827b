package dfs

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// ruleSyntax matches DEFAULT, or RULE:[parts:format](filter)s/from/to/g/L, in which all
// after the brackets is optional.
var ruleSyntax = regexp.MustCompile(`^\s*(?:DEFAULT|RULE:\[(\d+):([^\]]*)\](?:\(([^)]*)\))?(?:s/([^/]*)/([^/]*)/(g)?)?)/?(L)?`)

// groupReference is the $1 of a replacement.
var groupReference = regexp.MustCompile(`\$(\d)`)

// localName applies hadoop.security.auth_to_local to a principal. The first rule that
// fits decides. If none does, the name is the principal's first part.
func localName(rules, principal, defaultRealm string) (string, error) {
	name, realm, _ := strings.Cut(principal, "@")
	parts := strings.Split(name, "/")
	if realm == "" && len(parts) == 1 {
		return name, nil
	}
	for rest := strings.TrimSpace(rules); rest != ""; {
		rule, length := parseRule(rest)
		if length == 0 {
			return "", fmt.Errorf("hadoop.security.auth_to_local has no rule at %.40q", strings.TrimSpace(rest))
		}
		rest = rest[length:]

		if rule.isDefault() && realm == defaultRealm {
			return parts[0], nil
		}
		local, fits, err := rule.apply(realm, parts)
		if err != nil {
			return "", fmt.Errorf("hadoop.security.auth_to_local: %w", err)
		}
		if fits {
			return local, nil
		}
	}
	return parts[0], nil
}

// nameRule makes a name from a principal's parts, and edits it if it passes a filter.
type nameRule struct {
	partCount  string // how many a principal must have
	format     string // with $0 for the realm, and $1 for the first part
	filter     string
	from, to   string
	replaceAll bool
	lowerCase  bool
}

// parseRule returns the rule that text begins with and its length, which is 0 if there is none.
func parseRule(text string) (nameRule, int) {
	groups := ruleSyntax.FindStringSubmatch(text)
	if groups == nil {
		return nameRule{}, 0
	}
	rule := nameRule{
		partCount:  groups[1],
		format:     groups[2],
		filter:     groups[3],
		from:       groups[4],
		to:         groups[5],
		replaceAll: groups[6] != "",
		lowerCase:  groups[7] != "",
	}
	return rule, len(groups[0])
}

func (r nameRule) isDefault() bool { return r.partCount == "" }

func (r nameRule) apply(realm string, parts []string) (name string, fits bool, err error) {
	if r.partCount != strconv.Itoa(len(parts)) {
		return "", false, nil
	}
	references := []string{"$0", realm}
	for i, part := range parts {
		references = append(references, "$"+strconv.Itoa(i+1), part)
	}
	name = strings.NewReplacer(references...).Replace(r.format)

	if r.filter != "" {
		passes, err := regexp.MatchString(`^(?:`+r.filter+`)$`, name)
		if err != nil || !passes {
			return "", false, err
		}
	}
	name, err = r.substitute(name)
	if err != nil {
		return "", false, err
	}
	if r.lowerCase {
		name = strings.ToLower(name)
	}
	return name, true, nil
}

// substitute does the rule's s/from/to/.
func (r nameRule) substitute(name string) (string, error) {
	from, err := regexp.Compile(r.from)
	if err != nil {
		return "", err
	}
	// Go would read $1a as the name of a group, so $1 becomes ${1}.
	to := groupReference.ReplaceAllString(r.to, `$${$1}`)
	if r.replaceAll {
		return from.ReplaceAllString(name, to), nil
	}
	match := from.FindStringSubmatchIndex(name)
	if match == nil {
		return name, nil
	}
	start, end := match[0], match[1]
	return name[:start] + string(from.ExpandString(nil, to, name, match)) + name[end:], nil
}
