//go:build unix

package taildir

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/killtest"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/component"
)

var modelSeeds = flag.Uint64("seeds", 12, "how many seeds TestModel tries")

// model is an agent, some logs, and a ledger of their lines.
type model struct {
	*rig
	random *rand.Rand
	home   string // where a clean stop saves events
	logs   []*modelLog
	story  []string

	written   []string
	delivered map[string]int
	// mayRepeat is how many lines had been written at the last crash.
	mayRepeat int
	// durable is set if the channel is a file channel, behind which nothing may repeat.
	durable bool
	// replacesUnread is set once a log may have been replaced before any line of it was read.
	replacesUnread bool
	// collected is how many events the running agent has been seen to deliver.
	collected int
}

// modelLog is one program's log, under the name that its writer uses.
type modelLog struct {
	name      string
	utf16     bool
	sized     bool // Its writer claims space first.
	length    int64
	rotations int
	shifts    bool // The newest rotation is number 1, as logrotate has it.
}

// TestModel writes, rotates, compresses and restarts at random. Every line must
// arrive, whole, with nothing else, and only a crash may repeat any.
func TestModel(t *testing.T) {
	t.Parallel()
	for seed := range *modelSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := newModel(t, seed)
			m.play(seed%4 == 3)
		})
	}
}

// TestModelBehindAFileChannel is the same with kills, none of which may repeat a line.
func TestModelBehindAFileChannel(t *testing.T) {
	t.Parallel()
	for seed := range *modelSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := newModel(t, seed)
			m.durable = true
			m.config.PositionFile = filepath.Join(m.home, "position.json")
			if seed%4 >= 2 {
				m.config.WritePosInterval = time.Hour // Only new files and stops cause a save.
			}
			m.play(true)
		})
	}
}

func (m *model) play(crashes bool) {
	m.startAgent()
	for range 10 {
		m.round(crashes)
	}
	m.catchUp()
	m.Stop()
	m.startAgent()
	time.Sleep(50 * time.Millisecond)
	m.Stop()
	m.audit()
}

func newModel(t *testing.T, seed uint64) *model {
	pattern := `\w+\.log`
	if seed%2 == 0 {
		pattern += ".*" // The rotations match too.
	}
	m := &model{rig: newRig(t, pattern), random: rand.New(rand.NewPCG(seed, 1)), home: t.TempDir(), delivered: map[string]int{}}
	m.logs = []*modelLog{{name: "plain.log"}, {name: "wide.log", utf16: true}, {name: "sized.log", sized: true}, {name: "pods/0.log"}}
	for _, log := range m.logs {
		log.shifts = m.random.IntN(2) == 0
	}
	m.must(os.Mkdir(m.path("pods"), 0o700))
	m.must(os.Symlink("pods/0.log", m.path("link.log")))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(strings.Join(m.story, "\n"))
		}
	})
	return m
}

func (m *model) tell(format string, args ...any) {
	m.story = append(m.story, fmt.Sprintf(format, args...))
}

// tellFiles adds to the story what a start will find, without which a failure cannot be explained.
func (m *model) tellFiles() {
	for _, dir := range []string{m.dir, m.path("pods")} {
		entries, err := os.ReadDir(dir)
		m.must(err)
		for _, e := range entries {
			if s, err := statPath(filepath.Join(dir, e.Name())); err == nil && s.mode.IsRegular() {
				m.tell("  file %s: inode %d, size %d, modified %d", e.Name(), s.id.inode, s.size, s.modified)
			}
		}
	}
	saved, _, err := (&store{path: m.config.PositionFile}).load()
	m.must(err)
	for _, e := range saved {
		m.tell("  saved %+v", e)
	}
}

func (m *model) startAgent() {
	m.tellFiles()
	m.tell("start")
	m.checkNoAlarm()
	if m.Flow != nil {
		m.collect()
	}
	m.Flow = &agenttest.Flow{Source: New(m.config), Channel: memory.New(memory.Config{Capacity: 200, TransactionCapacity: 50})}
	if m.durable {
		m.Channel = killtest.FileChannel(filepath.Join(m.home, "channel"), 200)
	}
	m.collected = 0
	m.Options.Properties = component.Properties{"user.home": m.home}
	m.Start(m.t)
}

// checkNoAlarm fails if the last agent has reported a loss, since the model has none.
// A log that is replaced before any line of it was saved cannot be told from one that is gone.
func (m *model) checkNoAlarm() {
	if m.Flow != nil && !m.durable && !m.replacesUnread && strings.Contains(m.Log(), "gone before it was delivered") {
		m.t.Fatal("a loss was reported")
	}
}

func (m *model) collect() {
	for _, body := range agenttest.Bodies(m.Take(m.Count())) {
		m.delivered[body]++
		m.collected++
	}
}

func (m *model) catchUp() {
	deadline := time.Now().Add(20 * time.Second)
	for i := 0; i < len(m.written); {
		if m.delivered[m.written[i]] > 0 {
			i++
			continue
		}
		if time.Now().After(deadline) {
			m.t.Fatalf("lost %.40q", m.written[i])
		}
		time.Sleep(2 * time.Millisecond)
		m.collect()
	}
}

func (m *model) audit() {
	m.collect()
	for i, line := range m.written {
		if n := m.delivered[line]; n > 1 && i >= m.mayRepeat {
			m.t.Fatalf("%.40q came %d times", line, n)
		}
		delete(m.delivered, line)
	}
	for line := range m.delivered {
		m.t.Fatalf("%.40q was never written", line)
	}
}

// round begins with an agent that has caught up, and has things happen while it
// runs, while its sink is down, or while it is stopped.
func (m *model) round(crashes bool) {
	m.writeAll()
	m.catchUp()
	switch m.random.IntN(5) {
	case 0:
		m.rotateSome(1)
	case 1:
		m.tell("outage")
		m.SetDown(true)
		m.rotateSome(1)
		m.SetDown(false)
	case 2:
		m.writeAll()
		m.tell("stop")
		m.Stop()
		m.whileStopped()
	default:
		m.stopInOutage(crashes)
		m.whileStopped()
		if m.random.IntN(2) == 0 {
			// This one comes in the middle of reading the rotations.
			time.Sleep(time.Duration(m.random.IntN(10)) * time.Millisecond)
			m.stopInOutage(crashes)
			if m.random.IntN(2) == 0 {
				m.replacesUnread = true
				m.rotateSome(1)
				m.compressLate()
			}
			m.startAgent()
		}
	}
}

func (m *model) stopInOutage(crash bool) {
	m.tell("stop in an outage, crash: %v", crash)
	m.SetDown(true)
	m.writeAll()
	time.Sleep(10 * time.Millisecond)
	if m.durable {
		m.kill()
		return
	}
	m.Abort()
	m.collect()
	if crash {
		m.home = m.t.TempDir() // What was in memory is lost.
		m.mayRepeat = len(m.written)
	}
}

// kill first lets the sink commit what it has delivered, since it has no way to take that back.
func (m *model) kill() {
	m.collect()
	agenttest.Eventually(m.t, "the sink's commit", func() bool { return m.Metric("c1", "EventTakeSuccessCount") == int64(m.collected) })
	killtest.Kill(m.t, m.home, m.Abort)
}

func (m *model) whileStopped() {
	m.collect()
	m.rotateSome(3)
	m.startAgent()
}

func (m *model) writeAll() {
	for _, log := range m.logs {
		m.writeTo(log)
	}
}

// writeTo adds at least two lines, in two writes that divide them anywhere.
func (m *model) writeTo(log *modelLog) {
	var text strings.Builder
	if log.length == 0 && log.utf16 {
		text.WriteString("\uFEFF")
	}
	first := len(m.written)
	for range 2 + m.random.IntN(1<<m.random.IntN(9)) {
		line := fmt.Sprint(len(m.written), " Ċ😀", strings.Repeat("x", m.random.IntN(200)))
		m.written = append(m.written, line)
		text.WriteString(line + "\n")
	}
	m.tell("%s gets lines %d to %d", log.name, first, len(m.written)-1)
	data := text.String()
	if log.utf16 {
		data = inUTF16(data, littleEndian)
	}

	file, err := os.OpenFile(m.path(log.name), os.O_WRONLY|os.O_CREATE, 0o600)
	m.must(err)
	if log.sized {
		m.must(file.Truncate(roundUp(log.length+int64(len(data)), 64<<10)))
	}
	cut := m.random.IntN(len(data))
	for _, part := range []string{data[:cut], data[cut:]} {
		_, err := file.WriteAt([]byte(part), log.length)
		m.must(err)
		log.length += int64(len(part))
		time.Sleep(time.Duration(m.random.IntN(2)) * time.Millisecond)
	}
	m.must(file.Close())
}

// rotateSome rotates each log up to so many times, and writes before and after.
func (m *model) rotateSome(most int) {
	for _, log := range m.logs {
		for range m.random.IntN(most + 1) {
			m.writeTo(log)
			m.rotate(log)
		}
		m.writeTo(log)
	}
}

// compressLate compresses the rotations that were left plain, as logrotate's delaycompress does.
func (m *model) compressLate() {
	for _, log := range m.logs {
		for n := 1; n <= log.rotations; n++ {
			name := fmt.Sprint(log.name, ".", n)
			if _, err := os.Stat(m.path(name)); err == nil {
				m.tell("%s is compressed", name)
				m.compress(name)
			}
		}
	}
}

// nextRotation returns a free name for what a log holds now.
func (m *model) nextRotation(log *modelLog) string {
	numbered := func(n int) string { return fmt.Sprint(log.name, ".", n) }
	log.rotations++
	if !log.shifts {
		return numbered(log.rotations)
	}
	for n := log.rotations - 1; n > 0; n-- {
		for _, extension := range []string{"", ".gz"} {
			err := os.Rename(m.path(numbered(n)+extension), m.path(numbered(n+1)+extension))
			if !errors.Is(err, fs.ErrNotExist) {
				m.must(err)
			}
		}
	}
	return numbered(1)
}

func (m *model) rotate(log *modelLog) {
	old := m.nextRotation(log)
	way := []string{"rename", "rename", "copytruncate", "rsync"}[m.random.IntN(4)]
	compress := m.random.IntN(2) == 0
	m.tell("%s: %s, compressed: %v", old, way, compress)
	if log.sized {
		m.must(os.Truncate(m.path(log.name), log.length)) // Its writer gives back what it has not filled.
	}
	switch way {
	case "rename":
		m.rename(log.name, old)
	case "copytruncate":
		m.copyTruncate(log.name, old)
	case "rsync":
		temporary := &modelLog{name: filepath.Join(filepath.Dir(log.name), ".part"), utf16: log.utf16, length: log.length}
		m.add(temporary.name, m.read(log.name))
		m.writeTo(temporary)
		m.rename(temporary.name, log.name)
		log.length = temporary.length
		return
	}
	log.length = 0
	if compress {
		m.compress(old)
	}
	m.nextTick()
}
