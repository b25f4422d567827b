//go:build linux

package e2e_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agent"
)

const inspected = `
a1.sources = in
a1.channels = c
a1.sinks = out
a1.sources.in.type = netcat
a1.sources.in.bind = 127.0.0.1
a1.sources.in.port = ${sys:port}
a1.sources.in.channels = c
a1.sources.in.interceptors = mark quiet
a1.sources.in.interceptors.mark.type = static
a1.sources.in.interceptors.mark.value = UNIQUE
a1.sources.in.interceptors.quiet.type = regex_filter
a1.sources.in.interceptors.quiet.regex = ^DEBUG
a1.sources.in.interceptors.quiet.excludeEvents = true
a1.channels.c.type = memory
a1.sinks.out.type = null
a1.sinks.out.channel = c
`

func TestStatusAndTap(t *testing.T) {
	t.Parallel()
	// With a configuration of its own, the test cannot find an agent of another run.
	port := harness.FreePort(t)
	unique := fmt.Sprint("p", os.Getpid())
	binary := harness.Build(t, strings.ReplaceAll(inspected, "UNIQUE", unique))
	expect := func(wantStatus int, want string, args ...string) string {
		t.Helper()
		p := harness.Start(t, binary, harness.Options{Args: args})
		if status := p.Wait(); status != wantStatus || !strings.Contains(p.Log(), want) {
			t.Fatalf("%v: want status %d and %q, got %d", args, wantStatus, want, status)
		}
		return p.Log()
	}
	expect(1, "no such agent is running", "status")
	expect(2, "--rate must be", "tap", "--rate", "0")

	homeless := []string{"HOME=", "TMPDIR=/nonexistent", "XDG_RUNTIME_DIR=/nonexistent"}
	first := harness.StartAgent(t, binary, harness.Options{Env: homeless, Args: []string{fmt.Sprint("-Dport=", port)}})
	expect(1, "the agent has in, in.mark, in.quiet, out", "tap", "typo")

	taps := map[*harness.Process]string{}
	for args, want := range map[string]string{
		"":                `source in: "DEBUG a"`,
		"mark":            `interceptor in.mark: key="` + unique + `" "DEBUG a"`,
		"in.quiet":        `interceptor in.quiet: key="` + unique + `" "INFO b"`,
		"out --json":      `"headers":{"key":"` + unique + `"},"body":"INFO b"}`,
		"--dropped":       `"DEBUG a" (dropped by interceptor quiet)`,
		"--dropped in":    `"DEBUG a" (dropped by interceptor quiet)`,
		"quiet --dropped": `"DEBUG a" (dropped by interceptor quiet)`,
	} {
		p := harness.Start(t, binary, harness.Options{Args: strings.Fields("tap --count 1 " + args)})
		p.WaitLog("watching")
		taps[p] = want
	}
	fmt.Fprint(harness.Dial(t, port), "DEBUG a\nINFO b\n")
	for p, want := range taps {
		if p.Wait() != 0 || !strings.Contains(p.Log(), want) {
			t.Errorf("%v does not show %s", p.Args, want)
		}
	}

	expect(0, "interceptor in.quiet: 1 dropped, 0 failed", "status", "--interval=1ms")
	var status agent.Status
	if err := json.Unmarshal([]byte(expect(0, "", "status", "--json")), &status); err != nil {
		t.Fatal(err)
	}
	if got := status.Components[2].Interceptors; !slices.Equal(got, []agent.InterceptorStatus{{Name: "mark"}, {Name: "quiet", Dropped: 1}}) {
		t.Errorf("the interceptors are %v", got)
	}
	live := harness.Start(t, binary, harness.Options{Args: []string{"status", "--watch", "--interval=10ms"}})
	waitCount(t, live, "delivering", 2)
	live.Kill()

	if os.Geteuid() == 0 {
		expectNobodyIsRefused(t, binary)
	}

	longDir := filepath.Join(t.TempDir(), strings.Repeat("long", 50))
	second := harness.StartAgent(t, binary, harness.Options{Args: []string{fmt.Sprint("-Dport=", harness.FreePort(t)), "--state-dir", longDir}})
	expect(1, "choose with --pid", "status")
	expect(0, `"name":"quiet","dropped":0`, "status", "--json", "--state-dir", longDir)
	expect(0, `"name":"quiet","dropped":1`, "status", "--json", "--pid", strconv.Itoa(first.Process.Pid))

	tap := harness.Start(t, binary, harness.Options{Args: []string{"tap", "--state-dir", longDir}})
	tap.WaitLog("watching")
	if second.Stop() != 0 || tap.Wait() != 1 {
		t.Error("a stop should end the agent well, and its tap with an error")
	}
}

func TestATapShowsWhatASinkDropsOrSetsAside(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no thanks", http.StatusBadRequest)
	}))
	defer server.Close()
	port := harness.FreePort(t)
	binary := harness.Build(t, inspected+"a1.sinks.out.type = http\na1.sinks.out.rollback.4XX = false\na1.sinks.out.endpoint = ${sys:url}")
	running := harness.StartAgent(t, binary, harness.Options{Args: []string{fmt.Sprint("-Dport=", port), "-Durl=" + server.URL}})
	tap := harness.Start(t, binary, harness.Options{Args: strings.Fields("tap --dropped --count 2")})
	tap.WaitLog("watching")
	fmt.Fprint(harness.Dial(t, port), "\nrefused\n")
	tap.WaitLog(`sink out: key="UNIQUE" "" (dropped: the body is empty)`)
	tap.WaitLog(`sink out: key="UNIQUE" "refused" (set aside: `)
	running.Stop()
	running.WaitLog("EventDroppedByRuleCount=1")
}

func expectNobodyIsRefused(t *testing.T, binary string) {
	t.Helper()
	// The folders of a test are closed to other users, so the binary goes by a descriptor.
	file, err := os.Open(binary)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close() //nolint:errcheck // It was only read.
	if err := file.Chmod(0o755); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("/proc/self/fd/3", "status")
	cmd.ExtraFiles = []*os.File{file}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	said, err := cmd.CombinedOutput()
	if cmd.Process == nil {
		t.Logf("cannot become another user here: %v", err)
	} else if !strings.Contains(string(said), "belongs to another user") {
		t.Errorf("another user is told: %s", said)
	}
}
