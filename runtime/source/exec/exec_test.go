//go:build unix

package exec

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/internal/net/intake/intaketest"
)

func shell(command string) Config {
	return Config{Command: command, Shell: []string{"/bin/sh", "-c"}, BatchSize: 20}
}

func TestLines(t *testing.T) {
	wide := shell(`printf 'N\n\000\n\000b'`)
	wide.Charset = charset.UTF16BE()
	for name, c := range map[string]struct {
		config Config
		want   []string
	}{
		"endings":    {shell(`printf 'a\nb\r\nc\r\r\n\n\377'`), []string{"a", "b", "c", "", "", "\xff"}},
		"split CRLF": {shell(`printf 'a\r'; sleep 0.05; printf '\nb\r'; sleep 0.05; printf c; sleep 0.05; printf '\n'`), []string{"a", "b", "c"}},
		"no shell":   {Config{Command: `echo  "a  b" $HOME`, BatchSize: 1}, []string{`"a b" $HOME`}},
		"UTF-16":     {wide, []string{"N\n", "\x00b"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := (&agenttest.Flow{Source: New(c.config)}).Start(t)
			f.WaitLog("the command has finished")
			f.Stop()
			if got := agenttest.Bodies(f.Events()); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestOnlyACommandThatHasFailedForGoodIsUnhealthy(t *testing.T) {
	for command, healthy := range map[string]bool{"exit 0": true, "exit 3": false, "kill -9 $$": false} {
		env := intaketest.Env()
		source := New(shell(command))
		if err := errors.Join(source.Open(env, &intaketest.Output{}), source.Run(t.Context())); err != nil {
			t.Fatal(err)
		}
		if _, trouble := env.Trouble(); (trouble == nil) != healthy {
			t.Errorf("%s: the trouble is %v", command, trouble)
		}
	}
}

func TestOnlyALinePastTheLimitIsSplit(t *testing.T) {
	zeros := "head -c " + strconv.Itoa(maxLine) + " /dev/zero"
	f := (&agenttest.Flow{Source: New(shell(zeros + "; sleep 0.1; echo; " + zeros + "; printf x; sleep 0.1; echo y"))}).Start(t)
	if got := f.Take(3); len(got[0].Body) != maxLine || len(got[1].Body) != maxLine || string(got[2].Body) != "xy" {
		t.Errorf("the bodies have %d, %d and %d bytes", len(got[0].Body), len(got[1].Body), len(got[2].Body))
	}
}

func TestAFullChannelPausesTheCommand(t *testing.T) {
	f := &agenttest.Flow{Source: New(shell("seq 0 999")), Channel: memory.New(memory.Config{Capacity: 20, TransactionCapacity: 20})}
	f.SetDown(true)
	f.Start(t).WaitLog(agenttest.ErrDown.Error())
	f.SetDown(false)
	for i, body := range agenttest.Bodies(f.Take(1000)) {
		if body != strconv.Itoa(i) {
			t.Fatalf("event %d is %q", i, body)
		}
	}
}

func TestRestartFollowsAFailure(t *testing.T) {
	c := shell("echo out; echo oops >&2; exit 3")
	c.Restart, c.RestartThrottle, c.LogStdErr = true, time.Millisecond, true
	f := (&agenttest.Flow{Source: New(c)}).Start(t)
	f.Take(3)
	f.WaitLog("exit status 3")
	f.WaitLog("line=oops")
}

func TestAMissingCommandIsAnOutage(t *testing.T) {
	f := (&agenttest.Flow{Source: New(Config{Command: t.TempDir() + "/missing", BatchSize: 1})}).Start(t)
	f.WaitLog("cannot run the command")
}

func TestAStopReachesThePipelineAndKeepsItsLastWords(t *testing.T) {
	f := (&agenttest.Flow{Source: New(shell(`(trap 'echo bye; exit' TERM; echo hello; while :; do sleep 0.05; done) & wait`))}).Start(t)
	f.Take(1)
	f.Stop()
	if got := agenttest.Bodies(f.Events()); !slices.Equal(got, []string{"bye"}) || strings.Contains(f.Log(), "failed") {
		t.Errorf("got %q", got)
	}
}

func TestAStopKeepsTheOutputHoweverSlowTheChannel(t *testing.T) {
	t.Parallel()
	// The command's last words are more than the pipe holds.
	ready := t.TempDir() + "/ready"
	source := New(shell(`trap 'seq 50000; exit' TERM; echo first; : >` + ready + `; while :; do sleep 0.05; done`))
	r := (&intaketest.Rig{Source: source, FirstWait: stopGrace + 2*killGrace}).Open(t)
	r.Start()
	agenttest.Eventually(t, "the command to start", func() bool {
		_, err := os.Stat(ready)
		return err == nil
	})
	r.Stop()
	if n := len(r.Bodies()); n != 50001 {
		t.Errorf("%d lines of 50001 arrived", n)
	}
}

func TestAStopKillsACommandThatGoesOn(t *testing.T) {
	t.Parallel()
	r := (&intaketest.Rig{Source: New(shell(`trap '' TERM; while :; do echo line; sleep 0.01; done`))}).Open(t)
	r.Start()
	agenttest.Eventually(t, "a line", func() bool { return len(r.Bodies()) > 0 })
	r.Stop()
	if strings.Contains(r.Log.String(), "ERROR") {
		t.Error("output was left unread")
	}
}
