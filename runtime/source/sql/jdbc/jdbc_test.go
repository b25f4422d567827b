package jdbc

import (
	"fmt"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"jdbc:mysql://db/shop": "db:3306 shop   1 []",
		"JDBC:MySQL://[::1]:3307/a%20b?useSSL=false&user=u&password=p%26":               "[::1]:3307 a b  u/p& 0 []",
		"jdbc:mysql://db/s?useSSL=true&verifyServerCertificate=true&serverTimezone=UTC": "db:3306 s   3 [serverTimezone]",
		"jdbc:mysql://db/s?sslMode=REQUIRED&useUnicode=true":                            "db:3306 s   2 []",
		"jdbc:mariadb://db/s?useSSL=true":                                               "db:3306 s   4 []",
		"jdbc:postgresql://db/s?ssl":                                                    "db:5432 s   4 []",
		"jdbc:postgresql://db/s?ssl=true&sslmode=require":                               "db:5432 s   2 []",
		`jdbc:sqlserver://db\prod;DatabaseName=s;user=u;password={a;}}b};encrypt=true`:  "db: s prod u/a;}b 4 []",
		"jdbc:sqlserver://db; databaseName=s;encrypt=true;trustServerCertificate=true;": "db:1433 s   2 []",
		"jdbc:sqlserver://db":                              "db:1433    2 []",
		"jdbc:sqlserver://db;trustServerCertificate=false": "db:1433    4 []",
		"jdbc:sqlserver://db;encrypt=false":                "db:1433    1 []",
		"jdbc:oracle:thin:@db:1522:orcl":                   "db:1522  orcl  0 []",
		"jdbc:oracle:thin:u/p@tcps://db/svc.example":       "db:1521 svc.example  u/p 4 []",

		"jdbc:mysql://a,b/s":                          "one server",
		"jdbc:mysql://u:hunter2@db/s":                 "one server",
		"jdbc:mysql:db":                               "must have the form",
		"jdbc:mysql://db:99999/s":                     "above 65535",
		"jdbc:mysql://db/s?useSSL=maybe":              "neither true nor false",
		"jdbc:postgresql://db/s?sslkey=hunter2":       "security parameter sslkey",
		"jdbc:postgresql://db/s?sslmode=strong":       "unknown sslMode",
		"jdbc:sqlserver://db;integratedSecurity=true": "integratedSecurity",
		"jdbc:oracle:oci:u/hunter2@tns":               "must have the form",
		"jdbc:db2://db/s":                             "no driver",
	} {
		u, err := Parse(text)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(u.Address(), " ", u.Database, " ", u.Instance, " ", strings.TrimSuffix(u.User+"/"+u.Password, "/"), " ", u.TLS, " ", u.Unused)
		}
		if !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestWithoutPassword(t *testing.T) {
	for text, want := range map[string]string{
		"jdbc:mysql://db/s":                            "jdbc:mysql://db/s",
		"jdbc:mysql://db/s?password=p":                 "jdbc:mysql://db/s",
		"jdbc:postgresql://db/s?user=u&PASSWORD=p&ssl": "jdbc:postgresql://db/s?user=u&ssl",
		"jdbc:sqlserver://db;password={a;}}b};user=u":  "jdbc:sqlserver://db;user=u",
		"jdbc:oracle:thin:u/p@//db/svc":                "jdbc:oracle:thin:u/@//db/svc",
	} {
		if got := WithoutPassword(text); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}
