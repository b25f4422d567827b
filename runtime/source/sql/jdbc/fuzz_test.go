package jdbc

import (
	"strings"
	"testing"
)

func FuzzParse(f *testing.F) {
	f.Add("jdbc:mysql://db:3306/shop?useSSL=true&user=a%20b")
	f.Add("jdbc:postgresql://[::1]/shop?sslmode=require")
	f.Add(`jdbc:sqlserver://db\main:1433;databaseName={a;b};encrypt=true`)
	f.Add("jdbc:oracle:thin:me/secret@db:1521:orcl")
	f.Fuzz(func(t *testing.T, text string) {
		const password = "hunter2"
		for _, with := range []string{"", "?password=" + password, ";password=" + password} {
			if _, err := Parse(text + with); err != nil && !strings.Contains(text, password) && strings.Contains(err.Error(), password) {
				t.Errorf("the error shows the password: %v", err)
			}
		}
	})
}
