//go:build integration && slow && linux

package java

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/certs"
	"github.com/flumec/flumec/internal/harness"
)

// java8 returns the variables that choose conda-forge's Java 8, which it installs if need be.
func java8(t *testing.T) []string {
	home := filepath.Join(harness.Root(), ".cache", "java8")
	if _, err := os.Stat(home + "/bin/java"); err != nil {
		_, err := output(exec.Command("micromamba", "create", "-q", "-y", "-p", home, "-c", "conda-forge", "openjdk=8"))
		must(t, err)
	}
	return []string{"JAVA_HOME=" + home, "PATH=" + home + "/bin:" + os.Getenv("PATH")}
}

func TestOnJava8(t *testing.T) {
	want := flumeOutcome(t, java8(t)...)
	for _, pom := range []string{"flume", "flume-old"} {
		t.Run(pom, func(t *testing.T) { expectOutcome(t, want, build(t, traps(), trapsJar(t), lib(t, pom)), java8(t)...) })
	}
}

func TestAJavaThatIsTooOld(t *testing.T) {
	jar := filepath.Join(t.TempDir(), "new.jar")
	compile(t, jar, "11", []string{lib(t, "flume")}, "testdata/Interceptors.java", "testdata/Sources.java")
	binary := build(t, traps(), jar, trapsJar(t), lib(t, "flume"))
	expectRefusal(t, binary, newTrapRun(t, java8(t)...).Options, "need Java 11")
}

func TestAStockSourceWithAVendorsFactory(t *testing.T) {
	ports := []string{fmt.Sprint(harness.FreePort(t)), fmt.Sprint(harness.FreePort(t)), fmt.Sprint(harness.FreePort(t))}
	url := "tcp://127.0.0.1:" + ports[0]
	dir := t.TempDir()
	harness.WriteFile(t, dir+"/password", "throwaway")
	harness.WriteFile(t, dir+"/Vendor.java", "package vendor; public class Vendor extends org.apache.activemq.jndi.ActiveMQInitialContextFactory {}")
	compile(t, dir+"/vendor.jar", "8", []string{lib(t, "flume-jms")}, dir+"/Vendor.java")
	binary := build(t, keys(`
		sources = r1
		channels = c1
		sinks = k1
		channels.c1.type = memory
		[sinks.k1]
		type = file_roll
		channel = c1
		sink.directory = out
		[sources.r1]
		type = jms
		channels = c1
		initialContextFactory = vendor.Vendor
		destinationName = orders
		destinationType = QUEUE
		userName = flume
		passwordFile = password
		providerURL = `+url), dir+"/vendor.jar", lib(t, "flume-jms"), lib(t, "flume"))

	// The broker is down at first.
	p := harness.StartAgent(t, binary, harness.Options{Dir: dir, Args: []string{"-DJndiAllowedProtocols=tcp"}})
	p.WaitLog("the source could not start")
	broker := harness.Start(t, harness.Script("jms"), harness.Options{Args: append([]string{"activemq", t.TempDir()}, append(ports, brokerKeys(t)...)...)})
	broker.WaitLog("broker started")
	_, err := output(exec.Command("java", "-cp", lib(t, "activemq")+"/*", "../jms/testdata/Send.java",
		"org.apache.activemq.jndi.ActiveMQInitialContextFactory", url, "queue:orders:2"))
	must(t, err)
	expectLines(t, harness.WaitLines(t, dir+"/out", 2), "m0", "m1")
	if status := p.Stop(); status != 0 {
		t.Errorf("the exit status is %d", status)
	}
}

func brokerKeys(t *testing.T) []string {
	return []string{"-Djavax.net.ssl.keyStore=" + certs.New(t).Server.JKS, "-Djavax.net.ssl.keyStorePassword=" + certs.Password}
}

func TestAnEmbeddedAgentWithAClass(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(harness.Root()+"/examples/embedded")))
	harness.WriteFile(t, dir+"/java.properties", "source.interceptors = i\nsource.interceptors.i.type = traps.Interceptors$Stamp\n")
	for _, command := range [][]string{
		{flumec(t), "gen", "--package", "shipper", "shipper.properties", "java.properties", "--jar", trapsJar(t), "--jar", lib(t, "flume")},
		{"go", "run", "-buildvcs=false", "."},
	} {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir = dir
		_, err := output(cmd)
		must(t, err)
	}
	lines := harness.ReadLines(t, dir+"/out")
	if len(lines) != 3 || !strings.Contains(lines[2], "n=3") {
		t.Errorf("the sink has written %q", lines)
	}
}
