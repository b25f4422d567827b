package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestViewsAreCurrent(t *testing.T) {
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		got, err := os.ReadFile(filepath.Join("..", name))
		if !bytes.Equal(got, want) {
			t.Errorf("stock/%s is out of date (%v); run `make generate`", name, err)
		}
	}
}
