// Package flumeenv sets up the environment as the flume-ng script does, from flume-env.sh.
package flumeenv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// These variables count even when the script does not export them.
const sourceEnv = `source "$0" >&2; export JAVA_HOME FLUME_HOME JAVA_OPTS FLUME_JAVA_OPTS FLUME_CLASSPATH ` +
	`HADOOP_HOME HADOOP_PREFIX HADOOP_CONF_DIR HBASE_HOME HIVE_HOME PATH; exec /usr/bin/env -0`

// Source gives this process the environment that conf/flume-env.sh leaves, if
// there is such a file. What the script prints goes to log.
func Source(ctx context.Context, conf string, log io.Writer) error {
	script, err := filepath.Abs(filepath.Join(conf, "flume-env.sh"))
	if err != nil {
		return err
	}
	text, err := os.ReadFile(script)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case bytes.Contains(text, []byte("\r\n")):
		return fmt.Errorf("%s has CRLF line endings, so bash would put a CR in each value; save it with LF", script)
	}
	bash := exec.CommandContext(ctx, "bash", "-c", sourceEnv, script)
	bash.Stderr = log
	output, err := bash.Output()
	if err == nil && len(output) == 0 {
		err = errors.New("it exits, and so would end flume-ng")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", script, err)
	}
	os.Clearenv()
	for variable := range strings.SplitSeq(string(output), "\x00") {
		if name, value, _ := strings.Cut(variable, "="); name != "" {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return err
}

// JavaOptions moves FLUME_JAVA_OPTS and flags to the end of JAVA_OPTS, which an agent reads,
// and returns the name=value of each -D there.
func JavaOptions(flags []string) (properties []string, err error) {
	options := strings.Fields(os.Getenv("JAVA_OPTS") + " " + os.Getenv("FLUME_JAVA_OPTS"))
	options = append(options, flags...)
	for _, option := range options {
		if property, ok := strings.CutPrefix(option, "-D"); ok {
			properties = append(properties, property)
		}
	}
	return properties, os.Setenv("JAVA_OPTS", strings.Join(options, " "))
}

// Classpath returns what flume-ng would put on the classpath beside its jars, in order.
func Classpath(conf, extra string) (entries []string) {
	for _, list := range []string{conf, extra, os.Getenv("FLUME_CLASSPATH")} {
		entries = append(entries, filepath.SplitList(list)...)
	}
	return entries
}

// Export puts the classpath where an agent looks for the files of Hadoop, HBase and Hive.
func Export(classpath []string) error {
	return os.Setenv("FLUME_CLASSPATH", strings.Join(classpath, string(filepath.ListSeparator)))
}
