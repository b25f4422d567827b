package flumeng

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Jars returns what flume-ng would have on its classpath, in order, as compiler.FindJars
// takes it. The optional ones are those that it takes from Hadoop, HBase and Hive.
func Jars(conf string, classpath []string, pluginsPath string) (paths, optional []string) {
	for _, entry := range classpath {
		folder, isWildcard := strings.CutSuffix(entry, "*")
		info, err := os.Stat(entry)
		switch {
		case isWildcard:
			paths = append(paths, jarsIn(folder)...)
		case err != nil: // A classpath may name what is not there.
		case info.IsDir(): // Java takes classes from a plain folder, and no jars.
			paths = append(paths, filepath.Join(entry, "*.class"))
		default:
			paths = append(paths, entry)
		}
	}

	home := findHome(conf)
	if home != "" {
		paths = append(paths, jarsIn(filepath.Join(home, "lib"))...)
	}
	for _, part := range []string{"lib", "libext"} {
		for _, folder := range pluginFolders(home, pluginsPath, part) {
			paths = append(paths, jarsIn(folder)...)
		}
	}

	hadoop := cmp.Or(os.Getenv("HADOOP_HOME"), os.Getenv("HADOOP_PREFIX"), homeOf("hadoop"))
	for _, folder := range [][2]string{
		{hadoop, "share/hadoop/common"}, {hadoop, "share/hadoop/hdfs"},
		{cmp.Or(os.Getenv("HBASE_HOME"), homeOf("hbase")), "lib"}, {os.Getenv("HIVE_HOME"), "lib"},
	} {
		path := filepath.Join(folder[0], folder[1])
		if folder[0] != "" && jarsIn(path) != nil {
			optional = append(optional, path)
		}
	}
	return paths, optional
}

// LibraryPath returns the java.library.path that flume-ng would set for plug-ins with native code, or "".
func LibraryPath(conf, pluginsPath string) string {
	folders := filepath.SplitList(os.Getenv("FLUME_JAVA_LIBRARY_PATH"))
	folders = append(folders, pluginFolders(findHome(conf), pluginsPath, "native")...)
	return strings.Join(folders, string(filepath.ListSeparator))
}

// pluginFolders returns the folder of one name from each plug-in that has it.
func pluginFolders(home, pluginsPath, name string) (folders []string) {
	if pluginsPath == "" && home != "" {
		pluginsPath = filepath.Join(home, "plugins.d")
	}
	for _, plugins := range filepath.SplitList(pluginsPath) {
		entries, _ := os.ReadDir(plugins) // Most installations have none.
		for _, plugin := range entries {
			folder := filepath.Join(plugins, plugin.Name(), name)
			if info, err := os.Stat(folder); err == nil && info.IsDir() {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

// findHome returns Flume's folder, or "". flume-ng knows it by its own place, which
// flumec can only guess: from the --conf folder, from the script, or from where it runs.
func findHome(conf string) string {
	if home := os.Getenv("FLUME_HOME"); home != "" {
		return home
	}
	var guesses []string
	if conf != "" {
		guesses = append(guesses, filepath.Join(conf, ".."))
	}
	if self, err := os.Executable(); err == nil {
		guesses = append(guesses, filepath.Dir(filepath.Dir(self)))
	}
	for _, guess := range append(guesses, homeOf("flume-ng"), ".", "..", "/usr/lib/flume-ng") {
		for _, jar := range jarsIn(filepath.Join(guess, "lib")) {
			if guess != "" && strings.HasPrefix(filepath.Base(jar), "flume-ng-core") {
				return guess
			}
		}
	}
	return ""
}

// homeOf returns the folder above the bin folder of a program on the PATH, or "".
func homeOf(program string) string {
	path, err := exec.LookPath(program)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return ""
	}
	return filepath.Dir(filepath.Dir(path))
}

// jarsIn returns a folder's own jars. As to Java, a link that leads nowhere is none.
func jarsIn(folder string) (jars []string) {
	entries, _ := os.ReadDir(cmp.Or(folder, ".")) // A classpath may name folders that are not there.
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		// macOS leaves files called ._NAME.jar in archives, which are no jars.
		isJar := strings.EqualFold(filepath.Ext(path), ".jar") && !strings.HasPrefix(entry.Name(), "._")
		if _, err := os.Stat(path); err == nil && isJar {
			jars = append(jars, path)
		}
	}
	return jars
}
