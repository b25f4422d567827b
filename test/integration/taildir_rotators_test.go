//go:build integration

package integration

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/harness"
)

const tailLogs = fileSourceFlow + `
a1.sources.r1.type = TAILDIR
a1.sources.r1.filegroups = g
a1.sources.r1.filegroups.g = in/[a-z]+\\.log
`

// followRounds has an agent follow rounds of writing, and be down for every third.
// A round returns the lines that it wrote. Each must arrive once, and nothing else.
func followRounds(t *testing.T, binary, dir string, rounds int, round func() []string) {
	out := filepath.Join(dir, "out")
	p := harness.StartAgent(t, binary, harness.Options{Dir: dir})
	var want []string
	for i := range rounds {
		down := i%3 == 1
		if down {
			p.Stop()
		}
		want = append(want, round()...)
		if down {
			p = harness.StartAgent(t, binary, harness.Options{Dir: dir})
		}
		harness.WaitLines(t, out, len(want))
	}
	p.Stop()
	got := slices.Sorted(slices.Values(harness.ReadLines(t, out)))
	slices.Sort(want)
	for i := range got {
		if i >= len(want) || got[i] != want[i] {
			t.Fatalf("got %d lines for %d, and among them %.80q", len(got), len(want), got[i])
		}
	}
}

func TestTaildirFollowsLogrotate(t *testing.T) {
	t.Parallel()
	binary := harness.Build(t, tailLogs+"a1.sources.r1.filegroups = g old\na1.sources.r1.filegroups.old = in/matched.*\n")
	dir := t.TempDir()
	ways := map[string]string{
		"renamed":      "create",
		"zipped":       "create\ncompress",
		"delayed":      "create\ncompress\ndelaycompress",
		"copied":       "copytruncate\ncompress",
		"matched":      "create\ncompress\ndelaycompress",
		"matchedcopy":  "copytruncate\ncompress",
		"matchedother": "copytruncate\nextension .log",
	}
	var config strings.Builder
	for name, options := range ways {
		path := filepath.Join(dir, "in", name+".log")
		harness.WriteFile(t, path, "")
		fmt.Fprintf(&config, "%s {\nrotate 20\n%s\n}\n", path, options)
	}
	harness.WriteFile(t, filepath.Join(dir, "rotate.conf"), config.String())

	count := 0
	write := func() (lines []string) {
		for name := range ways {
			first := len(lines)
			for range 50 {
				count++
				lines = append(lines, fmt.Sprint(name, " line ", count))
			}
			file, err := os.OpenFile(filepath.Join(dir, "in", name+".log"), os.O_WRONLY|os.O_APPEND, 0)
			if err != nil {
				t.Fatal(err)
			}
			_, err = fmt.Fprintln(file, strings.Join(lines[first:], "\n"))
			if err := errors.Join(err, file.Close()); err != nil {
				t.Fatal(err)
			}
		}
		return lines
	}
	followRounds(t, binary, dir, 7, func() []string {
		isFirst := count == 0
		lines := write()
		if isFirst {
			return lines
		}
		rotate := exec.Command("/usr/sbin/logrotate", "--force", "--state", filepath.Join(dir, "rotate.state"), filepath.Join(dir, "rotate.conf"))
		if output, err := rotate.CombinedOutput(); err != nil {
			t.Fatalf("logrotate: %v\n%s", err, output)
		}
		return append(lines, write()...)
	})
}

const log4jConfig = `<Configuration>
  <Appenders>
    <MemoryMappedFile name="mapped" fileName="in/mapped.log" regionLength="65536">
      <PatternLayout pattern="mapped %m%n"/>
    </MemoryMappedFile>
    <RollingFile name="rolling" fileName="in/rolling.log" filePattern="in/rolling-%i.log.gz">
      <PatternLayout pattern="rolling %m%n"/>
      <SizeBasedTriggeringPolicy size="20KB"/>
      <DefaultRolloverStrategy max="100"/>
    </RollingFile>
  </Appenders>
  <Loggers><Root level="info"><AppenderRef ref="mapped"/><AppenderRef ref="rolling"/></Root></Loggers>
</Configuration>`

const logbackConfig = `<configuration>
  <appender name="back" class="ch.qos.logback.core.rolling.RollingFileAppender">
    <file>in/back.log</file>
    <rollingPolicy class="ch.qos.logback.core.rolling.SizeAndTimeBasedRollingPolicy">
      <fileNamePattern>in/back.%d.%i.log.gz</fileNamePattern>
      <maxFileSize>20KB</maxFileSize>
    </rollingPolicy>
    <encoder><pattern>back %m%n</pattern></encoder>
  </appender>
  <root level="info"><appender-ref ref="back"/></root>
</configuration>`

func TestTaildirFollowsJavaLoggers(t *testing.T) {
	t.Parallel()
	jars, err := exec.Command(harness.Script("jars"), "loggers").Output()
	if err != nil {
		t.Fatalf("jars: %v", err)
	}
	binary, dir := harness.Build(t, tailLogs), t.TempDir()
	harness.WriteFile(t, filepath.Join(dir, "log4j2.xml"), log4jConfig)
	harness.WriteFile(t, filepath.Join(dir, "logback.xml"), logbackConfig)
	java := exec.CommandContext(t.Context(), "java", "-XX:TieredStopAtLevel=1", "-cp", ".:"+strings.TrimSpace(string(jars))+"/*", harness.Script("Loggers.java"))
	java.Dir = dir
	java.Stderr = os.Stderr
	orders, _ := java.StdinPipe()
	replies, _ := java.StdoutPipe()
	if err := java.Start(); err != nil {
		t.Fatal(err)
	}
	defer java.Wait()    //nolint:errcheck // The lines say how it went.
	defer orders.Close() //nolint:errcheck // It only tells Java to end.

	totals, total := bufio.NewScanner(replies), 0
	followRounds(t, binary, dir, 6, func() (lines []string) {
		count := 1500 // enough for three rotations
		if total == 0 {
			count = 10
		}
		fmt.Fprintln(orders, count)
		if !totals.Scan() {
			t.Fatal("the Java program has ended")
		}
		for range count {
			for _, appender := range []string{"mapped", "rolling", "back"} {
				lines = append(lines, fmt.Sprintf("%s line %d of a program that has much to say", appender, total))
			}
			total++
		}
		return lines
	})
}
