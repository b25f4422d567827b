package zone

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func describe(loc *time.Location, err error) string {
	if err != nil {
		return err.Error()
	}
	return loc.String() + time.Date(2024, 7, 1, 0, 0, 0, 0, loc).Format(" -0700")
}

func TestLoad(t *testing.T) {
	for id, want := range map[string]string{
		"GMT+8": "GMT+08:00 +0800", "GMT-330": "GMT-03:30 -0330", "Etc/GMT+8": "Etc/GMT+8 -0800",
		"CST": "America/Chicago -0500", "IST": "Asia/Kolkata +0530", "EST": "EST -0500", "UTC": "UTC +0000",
		"UTC+8": `mean "GMT+8"?`, "+08:00": `mean "GMT+08:00"?`, "gmt + 8": `mean "GMT+8"?`, "utc": `mean "UTC"?`,
		"asia/shanghai": `mean "Asia/Shanghai"?`, "Asia/Beijing": `mean "Asia/Shanghai"?`, "new york": `mean "America/New_York"?`,
		"us/pacific": `mean "US/Pacific"?`, `"Asia/Tokyo"`: `mean "Asia/Tokyo"?`, "Asia/Tokyo ": `mean "Asia/Tokyo"?`,
		"": "unknown", "Local": "unknown", "GMT+24": "unknown", "GMT+": "unknown", "../UTC": "unknown", "Asia": "unknown",
	} {
		if got := describe(Load(id)); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", id, got, want)
		}
	}
}

func TestDefault(t *testing.T) {
	for _, c := range [][3]string{
		{"JST", "UTC", "Asia/Tokyo +0900"},
		{"", ":Europe/Paris", "Europe/Paris +0200"},
		{"", "posix/Europe/Paris", "Europe/Paris +0200"},
		{"", "GMT+8", "GMT+08:00 +0800"},
		{"", "UTC+8", "UTC+8 (GMT-08:00) -0800"},
		{"", "CST-8", "CST-8 (GMT+08:00) +0800"},
		{"", "CET-1CEST,M3.5.0,M10.5.0/3", ") +0200"},
		{"", "asia/tokyo", "TZ: unknown time zone"},
		{"UTC+8", "UTC", "-Duser.timezone: unknown time zone"},
	} {
		t.Setenv("TZ", c[1])
		if got := describe(Default(c[0])); !strings.Contains(got, c[2]) {
			t.Errorf("user.timezone %q, TZ %q: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestAnUnknownZoneIsGMTWithAWarning(t *testing.T) {
	var log strings.Builder
	loc := LoadOrGMT("UTC+8", slog.New(slog.NewTextHandler(&log, nil)))
	if got := describe(loc, nil); got != "GMT +0000" || !strings.Contains(log.String(), "WARN") {
		t.Errorf("got %s, and the log %q", got, &log)
	}
	loc, err := Default("UTC+8")
	if got := describe(loc, nil); got != "GMT +0000" || err == nil {
		t.Errorf("as the default: got %s and %v", got, err)
	}
}

func TestHost(t *testing.T) {
	etc := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	if got := host(etc); got != time.Local {
		t.Errorf("with no files: got %s", got)
	}
	target := filepath.Join(etc, "zoneinfo", "Somewhere")
	must(os.Mkdir(filepath.Dir(target), 0o700))
	must(os.WriteFile(target, ruleFile("ABC-3"), 0o600))
	must(os.Symlink(target, filepath.Join(etc, "localtime")))
	if got := describe(host(etc), nil); got != "Somewhere +0300" {
		t.Errorf("with localtime: got %s", got)
	}
	must(os.WriteFile(filepath.Join(etc, "timezone"), []byte("Asia/Tokyo\n"), 0o600))
	if got := describe(host(etc), nil); got != "Asia/Tokyo +0900" {
		t.Errorf("with timezone too: got %s", got)
	}
}
