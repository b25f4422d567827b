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
func Default(userTimezone string) (*time.Location, error) {
	if userTimezone != "" {
		loc, err := Load(userTimezone)
		if err != nil {
			return nil, fmt.Errorf("-Duser.timezone: %w", err)
		}
		return loc, nil
	}
	if tz := strings.TrimPrefix(os.Getenv("TZ"), ":"); tz != "" {
		loc, err := fromTZ(tz)
		if err != nil {
			return nil, fmt.Errorf("environment variable TZ: %w", err)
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

// fromRule reads a POSIX rule such as CST-8. Package time reads those only as
// the footer of a zone file, so this makes a file with nothing else in it.
func fromRule(rule string) (*time.Location, bool) {
	const (
		zeros = "\x00\x00\x00\x00"
		one   = "\x00\x00\x00\x01"
		// Magic, version and padding; the counts, which are 0 but for one type and
		// one byte of names; then that type, which has no name.
		block = "TZif2" + zeros + zeros + zeros + "\x00\x00\x00" +
			zeros + zeros + zeros + zeros + one + one +
			zeros + "\x00\x00" + "\x00"
	)
	loc, err := time.LoadLocationFromTZData(rule, []byte(block+block+"\n"+rule+"\n"))
	if err != nil {
		return nil, false
	}
	name, offset := time.Now().In(loc).Zone()
	if name == "" {
		return nil, false
	}
	// The rule alone would mislead in a log: CST-8 is east of Greenwich.
	label := fmt.Sprintf("%s (GMT%s)", rule, time.Now().In(time.FixedZone("", offset)).Format("-07:00"))
	loc, err = time.LoadLocationFromTZData(label, []byte(block+block+"\n"+rule+"\n"))
	return loc, err == nil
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
