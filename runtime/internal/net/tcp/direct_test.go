//go:build unix

package tcp

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"syscall"
	"testing"
	"time"
)

func directPair(t *testing.T) (near, far *direct) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	dialed, err := net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dialed.Close() })
	accepted, err := listener.AcceptTCP()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = accepted.Close() })
	return &direct{socket: accepted}, &direct{socket: dialed}
}

func TestDirectMovesMoreThanASocketHolds(t *testing.T) {
	near, far := directPair(t)
	want := make([]byte, 16<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want)
	sent := make(chan error, 1)
	go func() {
		n, err := far.Write(want)
		if n != len(want) {
			err = errors.Join(err, io.ErrShortWrite)
		}
		sent <- errors.Join(err, far.socket.CloseWrite())
	}()
	got, err := io.ReadAll(near)
	err = errors.Join(err, <-sent)
	if err != nil || !bytes.Equal(got, want) {
		t.Fatalf("got %d of %d bytes, or others: %v", len(got), len(want), err)
	}
}

func TestDirectFailsAsTheSocketDoes(t *testing.T) {
	near, far := directPair(t)
	expect := func(want error, call func([]byte) (int, error)) {
		t.Helper()
		n, err := call(make([]byte, 1))
		if _, isNet := err.(net.Error); n != 0 || !isNet || !errors.Is(err, want) { //nolint:errorlint // Package http asks in this way.
			t.Errorf("got %d, %v; want %v", n, err, want)
		}
	}
	_ = near.socket.SetDeadline(time.Now())
	expect(os.ErrDeadlineExceeded, near.Read)
	expect(os.ErrDeadlineExceeded, near.Write)
	_ = near.socket.SetDeadline(time.Time{})

	_ = far.socket.SetLinger(0)
	_ = far.socket.Close()
	expect(syscall.ECONNRESET, near.Read)
	expect(syscall.EPIPE, near.Write)
	expect(net.ErrClosed, far.Read)
	expect(net.ErrClosed, far.Write)
}
