//go:build integration && unix

// Package hdfs tests the hdfs sink against real clusters, and reads what it
// wrote with Hadoop's own client.
package hdfs

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
)

var (
	scratch string // outlives each test

	mu      sync.Mutex
	daemons []*daemon
)

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "flumec-hdfs"); err != nil {
		panic(err)
	}
	m.Run()
	for _, d := range daemons {
		d.kill()
	}
	if err := os.RemoveAll(scratch); err != nil {
		panic(err)
	}
}

type daemon struct {
	*exec.Cmd
	log    agenttest.Log
	exited chan struct{}
}

func launch(cmd *exec.Cmd, ready string) (*daemon, error) {
	d := &daemon{Cmd: cmd, exited: make(chan struct{})}
	if d.Stderr, d.WaitDelay = &d.log, time.Second; d.Stdout == nil {
		d.Stdout = &d.log
	}
	if err := d.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = d.Wait() // The log says why.
		close(d.exited)
	}()
	mu.Lock()
	daemons = append(daemons, d)
	mu.Unlock()
	for limit := time.After(5 * time.Minute); !strings.Contains(d.log.String(), ready); {
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-d.exited:
		case <-limit:
		}
		log := d.log.String()
		return nil, fmt.Errorf("%v never said %q:\n%s", d.Args, ready, log[max(len(log)-4000, 0):])
	}
	return d, nil
}

func (d *daemon) kill() {
	_ = d.Process.Kill() // It may have ended.
	<-d.exited
}

// freePorts returns the first of 32 free ports, below those that the system hands out.
func freePorts() int {
	for {
		first, free := 20000+32*rand.IntN(350), true
		for port := first; port < first+32 && free; port++ {
			l, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
			free = err == nil && l.Close() == nil
		}
		if free {
			return first
		}
	}
}

type cluster struct {
	dir   string
	port  int
	nodes sync.Map // *daemon, by a name such as "datanode 1"

	shell   sync.Mutex
	orders  io.Writer
	answers *bufio.Scanner
}

func newCluster(kind string, nodes []string, settings ...string) (*cluster, error) {
	dir, err := os.MkdirTemp(scratch, kind)
	if err != nil {
		return nil, err
	}
	c := &cluster{dir: dir, port: freePorts()}
	var login []string
	if kind == "kerberos" {
		kdc, err := launch(exec.Command(harness.Script("kdc"), dir+"/kdc", strconv.Itoa(c.port+31), "hdfs/localhost", "HTTP/localhost", "flume"), "commencing operation")
		if err != nil {
			return nil, err
		}
		c.nodes.Store("kdc", kdc)
		login = []string{"hdfs/localhost@FLUMEC.TEST", dir + "/kdc/hdfs.keytab"}
	}
	settings = append([]string{"format", strconv.Itoa(c.port), kind, "dfs.blocksize=1m", "dfs.client.socket-timeout=15000",
		"hadoop.proxyuser.flume.hosts=*", "hadoop.proxyuser.flume.users=alice"}, settings...)
	if output, err := c.script(settings...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, output)
	}
	shell := c.script(append([]string{"java", filepath.Join(harness.Root(), "test/fixtures/hdfs/Shell.java")}, login...)...)
	c.orders, _ = shell.StdinPipe() // These fail only on a command that has started.
	answers, _ := shell.StdoutPipe()
	c.answers = bufio.NewScanner(answers)
	_, err = launch(shell, "")
	return c, errors.Join(err, c.start(nodes...))
}

func (c *cluster) script(args ...string) *exec.Cmd {
	return exec.Command(harness.Script("hdfs"), append([]string{c.dir}, args...)...)
}

func (c *cluster) start(names ...string) error {
	ready := map[string]string{"namenode": "RPC up", "datanode": "Successfully sent block report", "kms": "Started @"}
	errs := make([]error, len(names))
	var group sync.WaitGroup
	for i, name := range names {
		group.Go(func() {
			var d *daemon
			d, errs[i] = launch(c.script(strings.Fields(name)...), ready[strings.Fields(name)[0]])
			c.nodes.Store(name, d)
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

func (c *cluster) node(name string) *daemon {
	d, _ := c.nodes.Load(name)
	return d.(*daemon)
}

// try runs one of Hadoop's commands, and returns its output.
func (c *cluster) try(class string, args ...string) (string, error) {
	c.shell.Lock()
	defer c.shell.Unlock()
	file := filepath.Join(c.dir, "output")
	if _, err := fmt.Fprintln(c.orders, strings.Join(append([]string{file, class}, args...), "\t")); err != nil || !c.answers.Scan() {
		return "", errors.New("the shell has ended")
	}
	output, err := os.ReadFile(file)
	if complaint, _ := os.ReadFile(file + ".err"); c.answers.Text() != "0" {
		err = fmt.Errorf("%s %v: %s", class, args, complaint)
	}
	return string(output), err
}

func (c *cluster) run(t *testing.T, class string, args ...string) string {
	t.Helper()
	output, err := c.try(class, args...)
	must(t, err)
	return output
}

// fs is `hadoop fs`.
func (c *cluster) fs(t *testing.T, args ...string) string {
	t.Helper()
	return c.run(t, "fs.FsShell", args...)
}

// files returns the paths of the files under dir, in order.
func (c *cluster) files(dir string) (paths []string) {
	listing, _ := c.try("fs.FsShell", "-ls", "-R", dir) // A folder that is not there has none.
	for line := range strings.Lines(listing) {
		if line[0] == '-' {
			paths = append(paths, strings.Join(strings.Fields(line)[7:], " "))
		}
	}
	slices.Sort(paths)
	return paths
}

// text returns the lines that `hadoop fs -text` finds under dir.
func (c *cluster) text(dir string) ([]string, error) {
	output, err := c.try("fs.FsShell", append([]string{"-text"}, c.files(dir)...)...)
	return strings.FieldsFunc(output, func(r rune) bool { return r == '\n' }), err
}

// await waits until the files under dir hold n different lines.
func (c *cluster) await(t *testing.T, dir string, n int) {
	t.Helper()
	eventually(t, fmt.Sprint(n, " lines in ", dir), func() bool {
		lines, _ := c.text(dir) // Files may be renamed meanwhile.
		slices.Sort(lines)
		return len(slices.Compact(lines)) >= n
	})
}

// holds checks that dir has only finished files, with each line of want. Only a crash allows repeats.
func (c *cluster) holds(t *testing.T, dir string, want []string, repeats bool) {
	t.Helper()
	for _, path := range c.files(dir) {
		if strings.HasPrefix(filepath.Base(path), "_") {
			t.Errorf("%s is still in use", path)
		}
	}
	if open := c.run(t, "hdfs.tools.DFSAdmin", "-listOpenFiles", "-path", dir); strings.Contains(open, dir) {
		t.Errorf("files are open:\n%s", open)
	}
	got, err := c.text(dir)
	must(t, err)
	if slices.Sort(got); repeats {
		got = slices.Compact(got)
	}
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("%s has %d lines, which are not the %d that were sent", dir, len(got), len(want))
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shared(start func() (*cluster, error)) func(*testing.T) *cluster {
	once := sync.OnceValues(start)
	return func(t *testing.T) *cluster {
		t.Helper()
		c, err := once()
		must(t, err)
		return c
	}
}

// ha has two namenodes and three datanodes. Only TestFaults may break it.
var ha = shared(func() (*cluster, error) {
	c, err := newCluster("ha", []string{"namenode 1", "namenode 2", "datanode 1", "datanode 2", "datanode 3"}, "dfs.replication=3")
	if err == nil {
		_, err = c.try("hdfs.tools.DFSHAAdmin", "-transitionToActive", "nn1")
	}
	if err == nil {
		_, err = c.try("fs.FsShell", "-chmod", "777", "/")
	}
	return c, err
})

func newSecure(nodes []string, settings ...string) (*cluster, error) {
	c, err := newCluster("kerberos", append(nodes, "namenode 1", "datanode 1"), settings...)
	if err == nil {
		_, err = c.try("fs.FsShell", "-chmod", "777", "/")
	}
	return c, err
}

// secure lets a client choose its protection.
var secure = shared(func() (*cluster, error) {
	return newSecure([]string{"kms"}, "dfs.encrypt.data.transfer.cipher.suites=AES/CTR/NoPadding",
		"hadoop.rpc.protection=privacy,integrity,authentication", "dfs.data.transfer.protection=privacy,integrity,authentication")
})

// conf returns a folder with the cluster's configuration, and other settings over it.
func (c *cluster) conf(t *testing.T, settings ...string) string {
	return site(t, `<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="`+c.dir+`/conf/core-site.xml"/>`, settings...)
}

func site(t *testing.T, text string, settings ...string) string {
	for _, s := range settings {
		name, value, _ := strings.Cut(s, "=")
		text += "<property><name>" + name + "</name><value>" + value + "</value></property>"
	}
	dir := t.TempDir()
	harness.WriteFile(t, dir+"/core-site.xml", "<configuration>"+text+"</configuration>")
	return dir
}
