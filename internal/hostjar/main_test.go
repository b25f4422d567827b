package main

import (
	"os"
	"strings"
	"testing"
)

func TestTheJarIsMadeFromTheSource(t *testing.T) {
	t.Chdir("../..")
	hash, err := sourceHash(sourceDir)
	if err != nil {
		t.Fatal(err)
	}
	jar, err := os.ReadFile(jarPath)
	if !strings.HasPrefix(commentOf(jar), hash+" ") {
		t.Errorf("%s is out of date (%v); run `make host`", jarPath, err)
	}
}
