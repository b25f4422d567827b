package jaas

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/component"
)

func TestInline(t *testing.T) {
	got, err := Password(`a.b.ScramLoginModule REQUIRED username = 'me' /* ; */ password="s;e\"c//r\\et" flag=true;`, nil)
	if want := (Options{"username": "me", "password": `s;e"c//r\et`, "flag": "true"}); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jaas.conf")
	text := "\ufeff// ZooKeeper\r\nClient{x.Krb5LoginModule required keyTab=other;};\r\nKafkaClient {\r\n x.Other optional;\r\n x.Krb5LoginModule required\r\n keyTab=\"${dir}/k\";\r\n};"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := Load("", component.Properties{fileProperty: path, "dir": "/etc"}, "Krb5LoginModule")
	if err != nil || got["keyTab"] != "/etc/k" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestErrorsShowNoSecret(t *testing.T) {
	for inline, want := range map[string]string{
		``: "set sasl.jaas.config",
		`x.PlainLoginModule required username="me" password="hunter2"`:  "line 1, column 60: expected ; after",
		`x.PlainLoginModule required username="me" password="hunter2;`:  `expected name="value"`,
		`x.PlainLoginModule username="me" password="hunter2";`:          `"required"`,
		`x.PlainLoginModule required password="hunter2";`:               "both username and password",
		`hunter2.Krb5LoginModule required username="me" password="pw";`: "has no PlainLoginModule",
	} {
		if _, err := Password(inline, nil); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", inline, err, want)
		}
	}
}
