package hadoopconf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	coreSite = "core-site.xml"
	hdfsSite = "hdfs-site.xml"

	// commandTimeout limits `hadoop classpath`, which is a shell script.
	commandTimeout = time.Minute
)

// findFolders returns where Hadoop's files are looked for, in order. Java finds each
// file on its own, in the first folder of the class path that has it. flume-ng puts its
// own folders before those of any product, so a copy in --conf wins over an installation.
func findFolders() ([]string, error) {
	folders := flumeClasspath()
	if dir := os.Getenv("HADOOP_CONF_DIR"); dir != "" {
		if _, err := os.ReadDir(dir); err != nil {
			return nil, fmt.Errorf("HADOOP_CONF_DIR does not lead to Hadoop's configuration: %w", err)
		}
		return append(folders, dir), nil
	}
	if firstWith(folders, coreSite) != "" && firstWith(folders, hdfsSite) != "" {
		return folders, nil
	}

	home := cmp.Or(os.Getenv("HADOOP_HOME"), os.Getenv("HADOOP_PREFIX"))
	folders = append(folders, foldersOf("hadoop", home)...)
	if firstWith(folders, coreSite) == "" {
		folders = append(folders, foldersOf("hbase", os.Getenv("HBASE_HOME"))...)
	}
	if home != "" && firstWith(folders, coreSite) == "" && firstWith(folders, hdfsSite) == "" {
		if _, err := os.ReadDir(filepath.Join(home, "etc", "hadoop")); err != nil {
			return nil, fmt.Errorf("HADOOP_HOME does not lead to Hadoop's configuration: %w", err)
		}
	}
	return folders, nil
}

// HBaseFolder returns where Flume would find hbase-site.xml, or "" if nowhere.
func HBaseFolder() string {
	const site = "hbase-site.xml"
	if folder := namedFolder(site, "HBASE_CONF_DIR", "HBASE_HOME"); folder != "" {
		return folder
	}
	return firstWith(foldersOf("hbase", ""), site)
}

// HiveFolder returns where Flume would find hive-site.xml, or "" if nowhere.
func HiveFolder() string { return namedFolder("hive-site.xml", "HIVE_CONF_DIR", "HIVE_HOME") }

// namedFolder returns the first of Flume's own folders that has a product's file, or else
// the one that a variable names. That one may lack the file, which is then reported.
func namedFolder(site, folderVariable, homeVariable string) string {
	if folder := cmp.Or(firstWith(flumeClasspath(), site), os.Getenv(folderVariable)); folder != "" {
		return folder
	}
	if home := os.Getenv(homeVariable); home != "" {
		return filepath.Join(home, "conf")
	}
	return ""
}

// flumeClasspath begins with the folder of --conf under flumec agent.
func flumeClasspath() []string { return filepath.SplitList(os.Getenv("FLUME_CLASSPATH")) }

// foldersOf returns the class path of an installed product, for which flume-ng asks
// the product's command. The home folder may be empty.
func foldersOf(product, home string) []string {
	var folders, homes []string
	command := product
	if home != "" {
		homes = append(homes, home)
		if own, err := exec.LookPath(filepath.Join(home, "bin", product)); err == nil {
			command = own
		}
	}
	if path, err := exec.LookPath(command); err == nil {
		folders, err = askClasspath(path)
		if err != nil {
			// The command fails once Java is gone, but its files are still where it had them.
			folders = nil
			if target, err := filepath.EvalSymlinks(path); err == nil {
				homes = append(homes, filepath.Dir(filepath.Dir(target)))
			}
			homes = append(homes, filepath.Join("/etc", product))
		}
	}
	var usual []string
	for _, home := range homes {
		usual = append(usual, filepath.Join(home, "etc", product), filepath.Join(home, "conf"))
	}
	if home != "" && command == product {
		// The command on the PATH may belong to another installation than the one that is named.
		return append(usual, folders...)
	}
	return append(folders, usual...)
}

func askClasspath(command string) ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, command, "classpath")
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	// Warnings may come on lines of their own.
	var entries []string
	for line := range strings.Lines(string(output)) {
		entries = append(entries, filepath.SplitList(strings.TrimSpace(line))...)
	}
	return entries, err
}

// firstWith returns the first of folders that has a file, or "".
func firstWith(folders []string, name string) string {
	for _, folder := range folders {
		if has(folder, name) {
			return folder
		}
	}
	return ""
}

// has counts a file that may not be read, so that it is reported and not passed over.
// The folder may be any entry of a class path, such as a jar.
func has(folder, name string) bool {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return false
	}
	_, err := os.Stat(filepath.Join(folder, name))
	return !errors.Is(err, fs.ErrNotExist)
}

// IsStandalone reports whether there is just one core-site.xml. If that names no file
// system, Hadoop is set up for the local disk, and the right file was not merely missed.
func (c *Conf) IsStandalone() bool {
	var first fs.FileInfo
	for _, folder := range c.folders {
		info, err := os.Stat(filepath.Join(folder, coreSite))
		switch {
		case err != nil:
		case first == nil:
			first = info
		case !os.SameFile(first, info):
			return false
		}
	}
	return first != nil
}
