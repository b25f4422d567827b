package tcp

import "time"

// These bound how long a stop reads a connection. After its deadline, an agent
// waits a second and a half for a source that puts nothing, so longSilence or
// maxCredit, together with replyTime, must stay within that.
const (
	// ShortSilence, plus a round trip, shows that an idle sender has nothing on its way.
	ShortSilence = 25 * time.Millisecond
	// longSilence shows the same of a sender that was in full flow, whose system
	// may first have to hear that there is room, or to repeat a lost packet.
	longSilence = 500 * time.Millisecond
	// A flow is full once it has brought fullFlow bytes without a pause.
	fullFlow = 8 << 10

	// Waiting for a sender uses up credit, and each byte earns some back, so that a
	// trickle soon ends while a backlog may cross a link as slow as 1 Mbit/s.
	maxCredit   = 900 * time.Millisecond
	creditPerKB = 8 * time.Millisecond
	maxWait     = 5 * time.Second

	// sendBuffer is more than a sender's system holds: 4 MB on Linux, unless tuned.
	sendBuffer = 16 << 20
	// openWindow is less than a socket holds, so that a sender who has filled no
	// more of it was never held up.
	openWindow = 32 << 10

	// A sender is taken to be writing anew after noticeWait or noticeBytes.
	noticeWait  = 250 * time.Millisecond
	noticeBytes = 8 << 20

	// replyTime is how long one write may wait for a sender that does not read, and
	// maxReplyTime how long all may.
	replyTime    = 500 * time.Millisecond
	maxReplyTime = 3 * time.Second
	// maxLateAnswers bounds the requests of a sender that never waits for an answer.
	maxLateAnswers = 1000
)

// allowance is how much more a connection may be read after a stop. Nothing tells
// what was written before the stop from what was written after it. But all of the
// former is either in our socket or in the sender's, which bounds its size, and it
// comes as fast as the link allows, which bounds the wait for it.
//
// The allowance has two rounds. Between them the sender is given notice, where the
// protocol has a way, and the second round reads what it wrote before it heard.
type allowance struct {
	second bool // which round it is
	spent  bool // Only bytes that are already here may still be read.
	bytes  int  // left in this round
	credit time.Duration
	waited time.Duration
}

func newAllowance(queued int) *allowance {
	return &allowance{bytes: queued + noticeBytes, credit: maxCredit}
}

// charge records a wait for the sender.
func (a *allowance) charge(wait time.Duration) {
	a.credit -= wait
	a.waited += wait
}

// count records a read.
func (a *allowance) count(bytes int) {
	a.bytes -= bytes
	a.credit = min(a.credit+time.Duration(bytes)*creditPerKB/1024, maxCredit)
}

// noticeIsDue reports whether the first round has run out.
func (a *allowance) noticeIsDue() bool {
	return !a.second && (a.bytes <= 0 || a.waited >= noticeWait)
}

func (a *allowance) beginSecondRound(queued int) {
	a.second = true
	a.bytes = queued + sendBuffer
}

// isOver reports whether reading must end. When time runs out, what has arrived by
// then is still read.
func (a *allowance) isOver(queued int) bool {
	if !a.spent && (a.credit <= 0 || a.waited >= maxWait) {
		a.spent = true
		a.bytes = min(a.bytes, queued)
	}
	return a.bytes <= 0
}
