package dfs

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// localRule matches DEFAULT, or RULE:[parts:format](filter)s/from/to/g/L, in which all
// after the brackets is optional.
var localRule = regexp.MustCompile(`^\s*(?:DEFAULT|RULE:\[(\d+):([^\]]*)\](?:\(([^)]*)\))?(?:s/([^/]*)/([^/]*)/(g)?)?)/?(L)?`)

// groupReference is the $1 of a format or of a replacement.
var groupReference = regexp.MustCompile(`\$(\d)`)

// localName applies hadoop.security.auth_to_local to a principal. The first rule that
// fits decides. If none does, the name is the principal's first part.
func localName(rules, principal, defaultRealm string) (string, error) {
	name, realm, _ := strings.Cut(principal, "@")
	parts := strings.Split(name, "/")
	if realm == "" && len(parts) == 1 {
		return name, nil
	}
	for rules = strings.TrimSpace(rules); rules != ""; {
		m := localRule.FindStringSubmatch(rules)
		if m == nil {
			return "", fmt.Errorf("hadoop.security.auth_to_local has no rule at %.40q", strings.TrimSpace(rules))
		}
		rules = rules[len(m[0]):]
		r := nameRule{parts: m[1], format: m[2], filter: m[3], from: m[4], to: m[5], global: m[6] != "", lower: m[7] != ""}
		if isDefault := r.parts == ""; isDefault && realm == defaultRealm {
			break
		}
		local, fits, err := r.apply(realm, parts)
		if err != nil {
			return "", fmt.Errorf("hadoop.security.auth_to_local: %w", err)
		}
		if fits {
			return local, nil
		}
	}
	return parts[0], nil
}

type nameRule struct {
	parts          string // how many a principal must have
	format, filter string
	from, to       string
	global, lower  bool
}

func (r nameRule) apply(realm string, parts []string) (name string, fits bool, err error) {
	if r.parts != strconv.Itoa(len(parts)) {
		return "", false, nil
	}
	pairs := []string{"$0", realm}
	for i, part := range parts {
		pairs = append(pairs, "$"+strconv.Itoa(i+1), part)
	}
	name = strings.NewReplacer(pairs...).Replace(r.format)
	if r.filter != "" {
		fits, err = regexp.MatchString(`^(?:`+r.filter+`)$`, name)
		if !fits {
			return "", false, err
		}
	}
	from, err := regexp.Compile(r.from)
	if err != nil {
		return "", false, err
	}
	// Go would read $1a as the name of a group.
	to := groupReference.ReplaceAllString(r.to, `$${$1}`)
	if r.global {
		name = from.ReplaceAllString(name, to)
	} else if at := from.FindStringSubmatchIndex(name); at != nil {
		name = name[:at[0]] + string(from.ExpandString(nil, to, name, at)) + name[at[1]:]
	}
	if r.lower {
		name = strings.ToLower(name)
	}
	return name, true, nil
}
