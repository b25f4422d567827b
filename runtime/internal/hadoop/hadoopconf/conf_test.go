package hadoopconf

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/component"
)

func load(t *testing.T, files map[string]string) (*Conf, error) {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HADOOP_CONF_DIR", dir)
	return Load(component.Properties{"port": "8021"})
}

func TestValues(t *testing.T) {
	t.Setenv("CLUSTER", "east")
	c, err := load(t, map[string]string{
		"core-site.xml": "\ufeff<?xml version=\"1.0\"?>\r\n" + `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
			<property><name> url </name><value>
				hdfs://${host.${env.CLUSTER}}:${port}/${env.UNSET_NAME:-logs} </value><description>a <b>b</b></description></property>
			<property><name>kept</name><value>first</value><final>true</final></property>
			<property><name>replaced</name><value>first</value></property>
			<property><name>loop</name><value>${loop}</value></property>
			<xi:include href="more.xml"/><xi:include href="absent.xml"><xi:fallback/></xi:include></configuration>`,
		"more.xml": "<?xml version=\"1.0\" encoding=\"GBK\"?><!-- \xd6\xd0 --><configuration><property name=\"host.east\" value=\"nn\"/></configuration>",
		"hdfs-site.xml": `<configuration><property><name>kept</name><value>second</value></property>
			<property><name>replaced</name><value>2M</value></property></configuration>`,
	})
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]string{"url": "hdfs://nn:8021/logs", "kept": "first", "replaced": "2M", "loop": "${loop}"} {
		if got := c.Get("absent", key); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
	if n, err := c.Size(1, "replaced"); n != 2<<20 {
		t.Errorf("2M is %d: %v", n, err)
	}
	if _, err := c.Size(1, "kept"); err == nil {
		t.Error("a word passes for a size")
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"<configuration>\n<property></configuration>":                    "core-site.xml: XML syntax error on line 2",
		`<configuration><include href="absent.xml"/></configuration>`:    "absent.xml",
		`<configuration><include href="core-site.xml"/></configuration>`: "nested more than",
	} {
		if _, err := load(t, map[string]string{"core-site.xml": text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
