package jvm

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// findJava looks where flume-ng does.
func findJava() (string, error) {
	home := strings.TrimSpace(os.Getenv("JAVA_HOME"))
	if home != "" {
		program, err := exec.LookPath(filepath.Join(home, "bin", "java"))
		if err != nil {
			return "", fmt.Errorf("this agent has Java classes, and JAVA_HOME has no Java: %w", err)
		}
		return program, nil
	}
	program, err := exec.LookPath("java")
	if err != nil {
		return "", errors.New("this agent has Java classes, and there is no java on PATH; install Java 8 or later, or set JAVA_HOME")
	}
	return program, nil
}

// arguments returns flags that keep a JVM small, and then the user's, which win.
func arguments(userFlags, jars []string) []string {
	userSets := func(prefixes ...string) bool {
		return slices.ContainsFunc(userFlags, func(flag string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(flag, prefix) })
		})
	}
	choosesCollector := slices.ContainsFunc(userFlags, func(flag string) bool {
		return strings.HasPrefix(flag, "-XX:+Use") && strings.HasSuffix(flag, "GC")
	})

	args := []string{
		// Early releases of Java 8 lack the next flag.
		"-XX:+IgnoreUnrecognizedVMOptions",
		"-XX:+ExitOnOutOfMemoryError",
		// The file for jstat costs a wake-up twenty times a second.
		"-XX:-UsePerfData",
		// Housekeeping would wake two more threads each second.
		"-XX:+UnlockDiagnosticVMOptions", "-XX:GuaranteedSafepointInterval=30000",
		// Log4j 2 with no configuration would print only errors.
		"-Dorg.apache.logging.log4j.level=INFO",
	}
	if !choosesCollector {
		args = append(args, "-XX:+UseSerialGC")
	}
	if !choosesCollector && !userSets("-Xms", "-Xmn", "-XX:New", "-XX:MaxNew", "-XX:InitialHeap", "-XX:InitialRAM") {
		args = append(args, "-Xms12m", "-Xmn6m")
	}
	if runtime.GOOS == "linux" {
		// Java would ignore TMPDIR, and /tmp may be read-only, as in a container.
		args = append(args, "-Djava.io.tmpdir="+os.TempDir())
	}
	if hasNoLocale() {
		// Before version 18, Java would turn all but ASCII into question marks.
		args = append(args, "-Dfile.encoding=UTF-8")
	}
	args = append(args, userFlags...)

	classPath := slices.Concat(jars[:1], resourceFolders(), jars[1:])
	return append(args, "-cp", strings.Join(classPath, string(filepath.ListSeparator)), "flumec.host.Main")
}

func hasNoLocale() bool {
	locale := cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG"), "C")
	// Java also falls back to ASCII when a locale that names UTF-8 is not installed.
	isUTF8 := strings.Contains(strings.ToUpper(strings.ReplaceAll(locale, "-", "")), "UTF8")
	return runtime.GOOS != "windows" && (locale == "C" || locale == "POSIX" || isUTF8)
}

// resourceFolders returns the folders of FLUME_CLASSPATH, where classes find files such as hbase-site.xml.
func resourceFolders() (folders []string) {
	for _, entry := range filepath.SplitList(os.Getenv("FLUME_CLASSPATH")) {
		if info, err := os.Stat(entry); err == nil && info.IsDir() {
			folders = append(folders, entry)
		}
	}
	return folders
}
