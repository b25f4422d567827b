// Package zone finds time zones by the ids that java.util.TimeZone knows.
//
// It links the zone database, about 400 kB, so an agent needs none on its host.
// Where the host has one, that is used, and so its updates are too.
package zone

import (
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // For hosts and containers without a database.
)

// shortIDs are Java's three-letter ids that the database lacks.
var shortIDs = [...][2]string{
	{"ACT", "Australia/Darwin"}, {"AET", "Australia/Sydney"}, {"AGT", "America/Argentina/Buenos_Aires"},
	{"ART", "Africa/Cairo"}, {"AST", "America/Anchorage"}, {"BET", "America/Sao_Paulo"},
	{"BST", "Asia/Dhaka"}, {"CAT", "Africa/Harare"}, {"CNT", "America/St_Johns"},
	{"CST", "America/Chicago"}, {"CTT", "Asia/Shanghai"}, {"EAT", "Africa/Addis_Ababa"},
	{"ECT", "Europe/Paris"}, {"IET", "America/Indiana/Indianapolis"}, {"IST", "Asia/Kolkata"}, //nolint:misspell // ECT is an id.
	{"JST", "Asia/Tokyo"}, {"MIT", "Pacific/Apia"}, {"NET", "Asia/Yerevan"},
	{"NST", "Pacific/Auckland"}, {"PLT", "Asia/Karachi"}, {"PNT", "America/Phoenix"},
	{"PRT", "America/Puerto_Rico"}, {"PST", "America/Los_Angeles"}, {"SST", "Pacific/Guadalcanal"},
	{"VST", "Asia/Ho_Chi_Minh"},
}

// Load returns the zone with a java.util.TimeZone id: a name from the database,
// one of Java's three-letter ids, or an offset such as GMT+8 or GMT-03:30.
// Java takes any other id to mean GMT. Here it is an error.
func Load(id string) (*time.Location, error) {
	if loc, ok := find(id); ok {
		return loc, nil
	}
	for _, guess := range guesses(id) {
		if _, ok := find(guess); ok {
			return nil, fmt.Errorf("unknown time zone %q, which Java takes for GMT: did you mean %q?", id, guess)
		}
	}
	return nil, fmt.Errorf("unknown time zone %q, which Java takes for GMT: write a name such as \"Asia/Shanghai\" or an offset such as \"GMT+8\"", id)
}

// LoadOrGMT is Load as Java has it: an unknown id means GMT. It also draws a warning.
func LoadOrGMT(id string, log *slog.Logger) *time.Location {
	loc, err := Load(id)
	if err != nil {
		log.Warn("using GMT", "why", err.Error())
		return gmt()
	}
	return loc
}

func gmt() *time.Location { return time.FixedZone("GMT", 0) }

func find(id string) (*time.Location, bool) {
	for _, short := range shortIDs {
		if id == short[0] {
			id = short[1]
		}
	}
	if offset, ok := strings.CutPrefix(id, "GMT"); ok && offset != "" && offset != "0" {
		return fixed(offset)
	}
	// Package time also knows "Local", and whatever files lie beside the host's
	// zones. All those but the first begin in lower case.
	if id == "" || id == "Local" || id[0] < 'A' || id[0] > 'Z' || strings.Contains(id, "//") || strings.Contains(id, ".") {
		return nil, false
	}
	loc, err := time.LoadLocation(id)
	return loc, err == nil
}

// fixed reads a sign followed by h, hh, hmm, hhmm, h:mm or hh:mm.
func fixed(offset string) (*time.Location, bool) {
	sign := offset[0]
	hh, mm, colon := strings.Cut(offset[1:], ":")
	if !colon {
		mm = "00"
		if len(hh) > 2 {
			hh, mm = hh[:len(hh)-2], hh[len(hh)-2:]
		}
	}
	hours, errHours := strconv.ParseUint("0"+hh, 10, 8)
	minutes, errMinutes := strconv.ParseUint(mm, 10, 8)
	if sign != '+' && sign != '-' || errHours != nil || errMinutes != nil ||
		!colon && hh == "" || len(mm) != 2 || hours > 23 || minutes > 59 {
		return nil, false
	}
	seconds := int(hours*3600 + minutes*60)
	if sign == '-' {
		seconds = -seconds
	}
	return time.FixedZone(fmt.Sprintf("GMT%c%02d:%02d", sign, hours, minutes), seconds), true
}

// guesses returns other spellings of id, the likeliest first.
func guesses(id string) []string {
	id = strings.Trim(id, "\"' \t")
	upper := strings.ToUpper(strings.ReplaceAll(id, " ", ""))
	title := titleCase(strings.ReplaceAll(id, " ", "_"))
	if strings.HasSuffix(title, "Beijing") {
		return []string{"Asia/Shanghai"}
	}
	list := []string{title, upper, "GMT" + strings.TrimPrefix(upper, "UTC")}
	if upper == "" || upper == "Z" {
		return []string{"UTC"}
	}
	if area, place, ok := strings.Cut(title, "/"); ok {
		return append(list, strings.ToUpper(area)+"/"+place, area+"/"+strings.ToUpper(place))
	}
	for _, area := range []string{"Asia/", "Europe/", "America/", "Australia/", "Africa/", "Pacific/"} {
		list = append(list, area+title)
	}
	return list
}

func titleCase(s string) string {
	b := []byte(strings.ToLower(s))
	for i, c := range b {
		if 'a' <= c && c <= 'z' && (i == 0 || strings.IndexByte("/_-", b[i-1]) >= 0) {
			b[i] -= 'a' - 'A'
		}
	}
	return string(b)
}
