//go:build unix

package flumeenv

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestHomesCountWithoutAnExport(t *testing.T) {
	// Source replaces the whole environment, and these have it put back.
	for _, variable := range append(os.Environ(), "HADOOP_HOME=", "HADOOP_PREFIX=") {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	for _, name := range []string{"HADOOP_HOME", "HADOOP_PREFIX"} {
		if err := os.Unsetenv(name); err != nil {
			t.Fatal(err)
		}
	}
	conf := t.TempDir()
	if err := os.WriteFile(filepath.Join(conf, "flume-env.sh"), []byte("HADOOP_HOME=/a\nHADOOP_PREFIX=/b\nPRIVATE=c\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := Source(t.Context(), conf, t.Output()); err != nil {
		t.Fatal(err)
	}
	if got := os.ExpandEnv("$HADOOP_HOME,$HADOOP_PREFIX,$PRIVATE"); got != "/a,/b," {
		t.Errorf("the variables are %s", got)
	}
}
