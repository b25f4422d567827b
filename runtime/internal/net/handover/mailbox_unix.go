//go:build unix

package handover

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
)

const (
	// Linux takes up to 253 descriptors in one message.
	socketsInMessage = 200
	maxMessage       = maxUnread + 16<<10
	// mailboxSize is what is asked of the system. Linux grants 416 KiB, unless it is tuned.
	mailboxSize = 1 << 20
)

// Mailbox is a pair of connected sockets. A descriptor that is sent into one stays open until
// it is received from the other, for as long as any process has the pair.
//
// Agents of different releases share a mailbox, so the format must not change. A message
// has some descriptors, and for each of them a byte of flags, State and the length of
// Unread as varints, and Unread.
type Mailbox struct{ in, out int }

// The flags.
const (
	flagLent = 1 << iota
	flagConnection
)

// NewMailbox returns an empty mailbox.
func NewMailbox() (*Mailbox, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_DGRAM, 0)
	if err != nil {
		return nil, err
	}
	for _, fd := range pair {
		syscall.CloseOnExec(fd)
		// If either is refused, a Put that is too large says so.
		_ = syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_SNDBUF, mailboxSize)
		_ = syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_RCVBUF, mailboxSize)
	}
	return &Mailbox{in: pair[0], out: pair[1]}, nil
}

// GivenMailbox returns the mailbox that this program was started with, or nil.
func GivenMailbox() *Mailbox {
	var m Mailbox
	if _, err := fmt.Sscanf(takeVariable(variable), "%d,%d", &m.in, &m.out); err != nil {
		return nil
	}
	syscall.CloseOnExec(m.in)
	syscall.CloseOnExec(m.out)
	return &m
}

// ForChild appends the mailbox to the extra files of a child process, and returns the
// entry for its environment. The caller closes the two files once the child has started.
func (m *Mailbox) ForChild(extra []*os.File) (files []*os.File, entry string, err error) {
	first := firstExtraDescriptor + len(extra)
	for _, fd := range []int{m.in, m.out} {
		copied, err := duplicate(fd)
		if err != nil {
			return extra, "", err
		}
		extra = append(extra, os.NewFile(uintptr(copied), "mailbox"))
	}
	return extra, fmt.Sprintf("%s=%d,%d", variable, first, first+1), nil
}

// ForExec lets the mailbox outlive an exec, and returns the entry for the new program's environment.
func (m *Mailbox) ForExec() (entry string, err error) {
	in, inErr := syscall.Dup(m.in)
	out, outErr := syscall.Dup(m.out)
	return fmt.Sprintf("%s=%d,%d", variable, in, out), errors.Join(inErr, outErr)
}

// Announce tells the agent that its next stop is for a successor with these wants. The word
// goes against the direction of the sockets, so the two never mix.
func (m *Mailbox) Announce(wants []Want) error {
	// The line feed keeps the message from being empty.
	return syscall.Sendmsg(m.in, []byte("\n"+FormatWants(wants)), nil, nil, syscall.MSG_DONTWAIT)
}

// TakeAnnouncement returns what Announce has been given since the last time, if it was called.
func (m *Mailbox) TakeAnnouncement() (wants []Want, isAnnounced bool) {
	message := make([]byte, maxMessage)
	n, _, err := syscall.Recvfrom(m.out, message, syscall.MSG_DONTWAIT)
	if err != nil || n == 0 {
		return nil, false
	}
	return ParseWants(string(message[:n])), true
}

// IsEmpty reports whether Take would return no socket.
func (m *Mailbox) IsEmpty() bool {
	_, _, err := syscall.Recvfrom(m.in, make([]byte, 1), syscall.MSG_DONTWAIT|syscall.MSG_PEEK)
	return errors.Is(err, syscall.EAGAIN)
}

// Discard closes the sockets in the mailbox, and fails if input was waiting in them.
func (m *Mailbox) Discard() error {
	sockets, err := m.Take()
	return errors.Join(err, Discard(sockets))
}

// Put moves sockets into the mailbox. If it fails, it returns those that are left, still open.
func (m *Mailbox) Put(sockets []*Socket) (left []*Socket, err error) {
	// If not all fit, the ports matter most.
	left = slices.Clone(sockets)
	slices.SortStableFunc(left, func(a, b *Socket) int { return int(a.Kind) - int(b.Kind) })
	for len(left) > 0 {
		some := left[:min(len(left), socketsInMessage)]
		var message []byte
		var fds []int
		for _, s := range some {
			message = s.appendTo(message)
			fds = append(fds, s.fd)
		}
		if err := syscall.Sendmsg(m.out, message, syscall.UnixRights(fds...), nil, syscall.MSG_DONTWAIT); err != nil {
			return left, err
		}
		for _, s := range some {
			s.Close()
		}
		left = left[len(some):]
	}
	return nil, nil
}

func (s *Socket) appendTo(message []byte) []byte {
	var flags byte
	if s.IsLent {
		flags |= flagLent
	}
	if s.Kind == Connection {
		flags |= flagConnection
	}
	message = binary.AppendUvarint(append(message, flags), s.State)
	message = binary.AppendUvarint(message, uint64(len(s.Unread)))
	return append(message, s.Unread...)
}

var errDamaged = errors.New("some sockets did not arrive whole; the limit on open files may be too low")

// Take empties the mailbox. With an error, it still returns all that it could get.
func (m *Mailbox) Take() (sockets []*Socket, err error) {
	message := make([]byte, maxMessage)
	control := make([]byte, syscall.CmsgSpace(4*socketsInMessage))
	for {
		n, controlSize, _, _, receiveErr := syscall.Recvmsg(m.in, message, control, syscall.MSG_DONTWAIT)
		if errors.Is(receiveErr, syscall.EAGAIN) {
			return sockets, err
		}
		if receiveErr != nil || n == 0 {
			return sockets, errors.Join(errDamaged, receiveErr)
		}
		rest := message[:n]
		for _, fd := range descriptorsIn(control[:controlSize]) {
			s, adoptErr := adopt(fd)
			if adoptErr != nil {
				return sockets, adoptErr
			}
			rest = s.readFrom(rest)
			sockets = append(sockets, s)
		}
		if len(rest) > 0 {
			err = errDamaged
		}
	}
}

func descriptorsIn(control []byte) []int {
	parts, err := syscall.ParseSocketControlMessage(control)
	if err != nil || len(parts) == 0 {
		return nil
	}
	fds, _ := syscall.ParseUnixRights(&parts[0]) // Take notices that they are missing.
	return fds
}

// readFrom undoes appendTo, and returns the rest of the message.
func (s *Socket) readFrom(message []byte) []byte {
	next := func() uint64 {
		value, size := binary.Uvarint(message)
		message = message[max(size, 0):]
		return value
	}
	flags := next()
	s.State = next()
	size := next()
	size = min(size, uint64(len(message)))
	s.Unread = slices.Clone(message[:size])
	s.IsLent = flags&flagLent != 0
	if flags&flagConnection != 0 {
		s.Kind = Connection
	}
	return message[size:]
}

// Close closes the sockets in the mailbox too, unless another process has it.
func (m *Mailbox) Close() {
	closeDescriptor(m.in)
	closeDescriptor(m.out)
}
