package zone

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Default returns the zone that a JVM would start with: userTimezone, the value
// of -Duser.timezone, if it is not empty, else the TZ variable, else the host's
// zone. The result's String method gives a name fit to log.
//
// Java takes a zone that it does not know for GMT. Default then returns GMT, together
// with an error to warn of.
func Default(userTimezone string) (*time.Location, error) {
	if userTimezone != "" {
		loc, err := Load(userTimezone)
		if err != nil {
			return gmt(), fmt.Errorf("-Duser.timezone: %w", err)
		}
		return loc, nil
	}
	if tz := strings.TrimPrefix(os.Getenv("TZ"), ":"); tz != "" {
		loc, err := fromTZ(tz)
		if err != nil {
			return gmt(), fmt.Errorf("environment variable TZ: %w", err)
		}
		return loc, nil
	}
	return host("/etc"), nil
}

// fromTZ tries Java's ids before the C library's forms, so GMT+8 is east of
// Greenwich while UTC+8 is west.
func fromTZ(tz string) (*time.Location, error) {
	if filepath.IsAbs(tz) {
		return fromFile(tz)
	}
	loc, err := Load(strings.TrimPrefix(tz, "posix/"))
	if err != nil {
		if loc, ok := fromRule(tz); ok {
			return loc, nil
		}
	}
	return loc, err
}

// fromRule reads a POSIX rule such as CST-8.
func fromRule(rule string) (*time.Location, bool) {
	loc, err := time.LoadLocationFromTZData(rule, ruleFile(rule))
	if err != nil {
		return nil, false
	}
	now := time.Now().In(loc)
	if name, _ := now.Zone(); name == "" {
		return nil, false
	}
	// The rule alone would mislead in a log: CST-8 is east of Greenwich.
	loc, err = time.LoadLocationFromTZData(rule+now.Format(" (GMT-07:00)"), ruleFile(rule))
	return loc, err == nil
}

// ruleFile returns a zone file that holds only a POSIX rule, since package time
// reads one nowhere else. If the rule is not valid, the zone has no abbreviation.
func ruleFile(rule string) []byte {
	const (
		zeros = "\x00\x00\x00\x00"
		one   = "\x00\x00\x00\x01"
		// Magic, version and padding; the counts, which are 0 but for one type and
		// one byte of names; then that type, which has no name.
		block = "TZif2" + zeros + zeros + zeros + "\x00\x00\x00" +
			zeros + zeros + zeros + zeros + one + one +
			zeros + "\x00\x00" + "\x00"
	)
	return []byte(block + block + "\n" + rule + "\n")
}

// fromFile reads a zone file, and names it after the zone that it links to.
func fromFile(path string) (*time.Location, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	name := path
	if target, err := os.Readlink(path); err == nil {
		name = target
	}
	if _, id, ok := strings.Cut(name, "zoneinfo/"); ok {
		name = id
	}
	loc, err := time.LoadLocationFromTZData(name, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return loc, nil
}

// host looks where Java does, in Java's order.
func host(etc string) *time.Location {
	if text, err := os.ReadFile(filepath.Join(etc, "timezone")); err == nil {
		if loc, ok := find(strings.TrimSpace(string(text))); ok {
			return loc
		}
	}
	if loc, err := fromFile(filepath.Join(etc, "localtime")); err == nil {
		return loc
	}
	return time.Local // Windows, or UTC in a bare container.
}
