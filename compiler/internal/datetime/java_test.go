//go:build integration

package datetime

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/gentest"
)

// The rules of these zones have not changed since 2017, the date of the database
// in Flume's Joda-Time.
var zones = []string{"UTC", "GMT+8", "GMT-03:30", "America/New_York", "Europe/Berlin", "Asia/Shanghai", "Australia/Lord_Howe", "Asia/Kathmandu"}

var usual = []string{
	"yyyy-MM-dd HH:mm:ss", "yyyy-MM-dd HH:mm", "yyyyMMdd", "yyyyMMddHHmmssSSS", "yyMMddHHmm", "yyyy-MM-dd'T'HH:mm:ss.SSSZ",
	"dd/MMM/yyyy:HH:mm:ss Z", "MMM d HH:mm:ss", "EEE MMM dd HH:mm:ss yyyy", "M/d/yy h:mm a", "yyyy年MM月dd日", "HH 'o''clock'",
}

func pick[T any](r *rand.Rand, list ...T) T { return list[r.IntN(len(list))] }

// randomPattern takes at most one spelling from each group of letters.
func randomPattern(r *rand.Rand, d Dialect) string {
	groups := []string{
		"y yy yyy yyyy yyyy yyyy YYYY YY G/yyyy YYYY/G", "M MM MM MMM MMMM", "d dd dd ddd", "H HH HH k kk", "m mm", "s ss", "S SS SSS SSSSSS",
		"h hh K KK", "a", "E EEEE", "Z ZZ", "D DDD", "w ww",
	}
	if d == Joda {
		groups[0] += " xxxx xx C/yyyy"
		groups[9] += " e"
	} else {
		groups[1] += " LL LLL"
		groups[9] += " u"
		groups[10] += " X XX XXX"
		groups[12] += " W F"
	}
	var parts []string
	for i, group := range groups {
		if odds := []int{70, 25, 10}[min(i/7+i/11, 2)]; r.IntN(100) < odds {
			parts = append(parts, pick(r, strings.Fields(group)...)+pick(r, "", "", "-", " ", ":", "/", ".", ", ", "'T'"))
		}
	}
	if r.IntN(2) == 0 {
		r.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	}
	return strings.Join(parts, "") + pick(r, "", "", "]")
}

// randomTime favours the turn of the year and the days when clocks change.
func randomTime(r *rand.Rand) string {
	day := pick(r, [2]int{1, 1}, [2]int{3, 1}, [2]int{3, 11}, [2]int{3, 28}, [2]int{10, 28}, [2]int{11, 4}, [2]int{1, r.IntN(365)})
	t := time.Date(1992+r.IntN(44), time.Month(day[0]), day[1]+r.IntN(7)-3, r.IntN(24), 0, 0, 0, time.UTC)
	return strconv.FormatInt(t.UnixMilli()+r.Int64N(3_600_000), 10)
}

func mutate(r *rand.Rand, text string) string {
	runes := []rune(text)
	i := r.IntN(len(runes))
	head, tail, c := string(runes[:i]), string(runes[i+1:]), string(pick(r, []rune("00112233456789 -+:Z")...))
	return pick(r, head+tail, head+c+tail, head+c+tail, head+c+string(runes[i:]), head, text+c, strings.ToUpper(text), strings.ToLower(text))
}

func TestAgainstJava(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	var patterns []*Pattern
	for _, d := range []Dialect{Joda, SimpleDateFormat} {
		for _, source := range usual {
			patterns = append(patterns, mustParse(t, source, d))
		}
		for range 200 {
			patterns = append(patterns, mustParse(t, randomPattern(r, d), d))
		}
	}
	named := []*Pattern{
		mustParse(t, "yyyy-MM-dd HH:mm z", Joda), mustParse(t, "yyyy-MM-dd ZZZ-HH:mm", Joda),
		mustParse(t, "EEE MMM dd HH:mm:ss zzz yyyy", SimpleDateFormat),
	}
	ours, java := build(t, append(named, patterns...)), gentest.Java(t, "testdata/Oracle.java")

	type sample struct {
		pattern *Pattern
		zone    string
	}
	var samples []sample
	for range 40 {
		for _, p := range patterns {
			samples = append(samples, sample{p, pick(r, zones...)})
		}
		for _, p := range named {
			samples = append(samples, sample{p, pick(r, "UTC", "America/New_York", "America/Los_Angeles")})
		}
	}
	var formats, parses []string
	for _, s := range samples {
		formats = append(formats, request("format", s.pattern, s.zone, randomTime(r)))
	}
	texts := ours(formats)
	for i, s := range samples {
		if _, err := s.pattern.GenerateParser(jen.NewFile("p"), "parse"); err != nil {
			continue
		}
		parses = append(parses, request("parse", s.pattern, s.zone, texts[i]), request("parse", s.pattern, pick(r, zones...), texts[i]))
		for range 3 {
			parses = append(parses, request("parse", s.pattern, s.zone, mutate(r, texts[i])))
		}
	}
	answers := java(append(formats, parses...))
	gentest.Compare(t, formats, texts, answers[:len(formats)])

	got, want := ours(parses), answers[len(formats):]
	var keptRequests, keptGot, keptWant []string
	for i := range parses {
		if !outOfScope(parses[i], want[i]) {
			keptRequests, keptGot, keptWant = append(keptRequests, parses[i]), append(keptGot, got[i]), append(keptWant, want[i])
		}
	}
	if len(keptRequests) < len(parses)*3/4 {
		t.Errorf("only %d of %d texts are compared", len(keptRequests), len(parses))
	}
	gentest.Compare(t, keptRequests, keptGot, keptWant)
}

// outOfScope reports whether Java read a time at which the zone databases may
// differ: outside the years 1970 to 2037, or in Shanghai before 1992.
func outOfScope(request, answer string) bool {
	millis, err := strconv.ParseInt(answer, 10, 64)
	year := time.UnixMilli(millis).Add(24 * time.Hour).UTC().Year()
	switch zone := strings.Split(request, "\t")[3]; {
	case err != nil:
		return false
	case year < -1e6 || year > 1e6:
		return true
	case zone == "UTC" || strings.HasPrefix(zone, "GMT"):
		return false
	case zone == "Asia/Shanghai" && year > 1985 && year < 1992:
		return true
	}
	return year < 1970 || year > 2037
}
