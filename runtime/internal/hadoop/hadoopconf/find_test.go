//go:build unix

package hadoopconf

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFilesAreFoundWhereFlumeFindsThem(t *testing.T) {
	root := t.TempDir()
	site := func(key, value string) string {
		return `<configuration><property name="` + key + `" value="` + value + `"/></configuration>`
	}
	for name, text := range map[string]string{
		"etc/core-site.xml":               site("core", "etc"),
		"etc/hdfs-site.xml":               site("hdfs", "etc"),
		"flume/hdfs-site.xml":             site("hdfs", "flume"),
		"path/hadoop":                     "#!/bin/sh\necho WARNING: old\necho '/lib/*:" + root + "/etc'\n",
		"hbase/bin/hbase":                 "#!/bin/sh\necho " + root + "/etc\n",
		"home/etc/hadoop/core-site.xml":   site("core", "home"),
		"wrapped/bin/hadoop":              "#!/bin/sh\necho " + root + "/etc\n",
		"nojava/bin/hadoop":               "#!/bin/sh\nexit 1\n",
		"nojava/etc/hadoop/core-site.xml": site("core", "nojava"),
		"nojava/etc/hadoop/hdfs-site.xml": site("hdfs", "nojava"),
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	for variables, want := range map[string]string{
		"":                                "/",
		"PATH=path":                       "etc/etc",
		"PATH=path FLUME_CLASSPATH=flume": "etc/flume",
		"PATH=path HADOOP_HOME=gone":      "etc/etc",
		"PATH=path HADOOP_HOME=home":      "home/etc",
		"PATH=path HADOOP_CONF_DIR=flume": "/flume",
		"HADOOP_CONF_DIR=etc FLUME_CLASSPATH=flume": "etc/flume",
		"PATH=nojava/bin":     "nojava/nojava",
		"HADOOP_PREFIX=home":  "home/",
		"HADOOP_HOME=wrapped": "etc/etc",
		"HBASE_HOME=hbase":    "etc/etc",
	} {
		t.Run(variables, func(t *testing.T) {
			for _, name := range []string{"PATH", "FLUME_CLASSPATH", "HADOOP_CONF_DIR", "HADOOP_HOME", "HADOOP_PREFIX", "HBASE_HOME"} {
				t.Setenv(name, "")
			}
			for variable := range strings.FieldsSeq(variables) {
				name, folder, _ := strings.Cut(variable, "=")
				t.Setenv(name, filepath.Join(root, folder))
			}
			c, err := Load(nil)
			if err != nil {
				t.Fatal(err)
			}
			if got := c.Get("core") + "/" + c.Get("hdfs"); got != want {
				t.Errorf("the files are those of %s, want %s", got, want)
			}
		})
	}
}

func TestFlumesOwnFolderWinsForHBaseAndHive(t *testing.T) {
	for product, find := range map[string]func() string{"hbase": HBaseFolder, "hive": HiveFolder} {
		own, named, home := t.TempDir(), t.TempDir(), t.TempDir()
		expect := func(want string) {
			t.Helper()
			if got := find(); got != want {
				t.Errorf("%s: the folder is %s, want %s", product, got, want)
			}
		}
		t.Setenv("FLUME_CLASSPATH", own)
		t.Setenv(strings.ToUpper(product)+"_HOME", home)
		t.Setenv(strings.ToUpper(product)+"_CONF_DIR", "")
		expect(filepath.Join(home, "conf"))
		t.Setenv(strings.ToUpper(product)+"_CONF_DIR", named)
		expect(named)
		if err := os.WriteFile(filepath.Join(own, product+"-site.xml"), nil, 0o666); err != nil {
			t.Fatal(err)
		}
		expect(own)
	}
}
