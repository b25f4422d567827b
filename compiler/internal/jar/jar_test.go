package jar

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/fakejar"
)

// classPath takes pairs of a jar's path and its classes. Those in the folder "optional" are.
func classPath(t *testing.T, pairs ...string) *ClassPath {
	t.Helper()
	dir := t.TempDir()
	var jars []*Jar
	for pair := range slices.Chunk(pairs, 2) {
		j := &Jar{Path: filepath.Join(dir, pair[0])}
		if strings.HasPrefix(pair[0], "optional/") {
			j.OptionalWith = "optional"
		}
		if err := fakejar.Write(j.Path, pair[1]); err != nil {
			t.Fatal(err)
		}
		jars = append(jars, j)
	}
	return NewClassPath(jars)
}

func TestInspect(t *testing.T) {
	p := classPath(t,
		"mine.jar", `com.mine.A implements=com.mine.I uses=com.mine.Helper uses=org.lib.L uses=java.util.List
			com.mine.I implements=org.gone.Parent
			com.mine.Helper uses=org.gone.Tool java=11
			org.lib.L uses=org.gone.Optional`,
		"later.jar", "com.mine.A java=21")
	class, err := p.Find("com.mine.A")
	if err != nil {
		t.Fatal(err)
	}
	got, err := p.Inspect(class)
	want := &Inspection{
		Ancestors:        []string{"java.lang.Object", "com.mine.I", "org.gone.Parent"},
		MissingAncestors: []Use{{"com.mine.I", "org.gone.Parent"}},
		Missing:          []Use{{"com.mine.I", "org.gone.Parent"}, {"com.mine.Helper", "org.gone.Tool"}},
		Java:             11,
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v (%v), want %+v", got, err, want)
	}
}

func TestOnlyLoops(t *testing.T) {
	for calls, want := range map[string]bool{
		"calls=A.intercept": true,
		"calls=A.intercept calls=java.util.ArrayList.add": true,
		"calls=A.intercept calls=java.util.List.sort":     false,
		"calls=A.intercept calls=A.flush":                 false,
		"calls=java.util.List.add":                        false,
	} {
		class, err := parseClass(fakejar.Class("A " + calls))
		if err != nil || class.onlyLoops() != want {
			t.Errorf("%s: want %v (%v)", calls, want, err)
		}
	}
}

func TestNeeded(t *testing.T) {
	p := classPath(t,
		"mine.jar", "my.Plain\nmy.Kafka uses=org.kafka.Producer\nmy.ByName literal=org.jetty.Server\nmy.Hadoop uses=org.hadoop.Path",
		"netty-mine.jar", "my.Netty",
		"lib/flume-ng-core.jar", flumeCore+" literal=org.jetty.Server",
		"lib/driver.jar", "org.db.Driver",
		"lib/kafka-clients-1.jar", "org.kafka.Producer\norg.kafka.Codec uses=org.lz4.Stream",
		"lib/lz4-1.jar", "org.lz4.Stream",
		"lib/jetty-server.jar", "org.jetty.Server",
		"lib/jetty-util.jar", "org.jetty.Util",
		"lib/slf4j-log4j12-1.jar", "org.slf4j.impl.StaticLoggerBinder",
		"optional/common.jar", "org.hadoop.Path",
		"optional/auth.jar", "org.hadoop.Login")
	if err := p.Err(); err != nil {
		t.Fatal(err)
	}
	const always = "mine netty-mine flume-ng-core driver"
	for root, want := range map[string]string{
		"my.Plain":  always,
		"my.Kafka":  always + " kafka-clients-1 lz4-1",
		"my.ByName": always + " jetty-server jetty-util",
		"my.Hadoop": always + " common auth",
	} {
		var names []string
		for _, j := range p.Needed([]string{root, flumeCore}) {
			names = append(names, strings.TrimSuffix(filepath.Base(j.Path), ".jar"))
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s needs %s, want %s", root, got, want)
		}
	}
}

func TestAClassThatIsCutShort(t *testing.T) {
	data := fakejar.Class("A implements=B calls=A.intercept")
	const unread = 2 // the count of the class's own attributes
	for n := range len(data) - unread {
		if _, err := parseClass(data[:n]); err == nil {
			t.Errorf("%d of %d bytes are accepted", n, len(data))
		}
	}
}

func FuzzParseClass(f *testing.F) {
	f.Add(fakejar.Class("A implements=B uses=[LC; literal=x calls=A.intercept calls=java.util.List.add"))
	f.Fuzz(func(t *testing.T, data []byte) {
		class, err := parseClass(data)
		if err != nil {
			return
		}
		class.onlyLoops()
		class.literals()
		class.Uninstantiable()
		for _, name := range append(class.references(), class.mentions()...) {
			if strings.Contains(name, "/") {
				t.Errorf("%q is no name with dots", name)
			}
		}
	})
}
