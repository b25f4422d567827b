//go:build unix

package local

import (
	"cmp"
	"errors"
	"os"
	"syscall"
)

const backlog = 64

// Listener is a socket that waits for connections.
type Listener struct {
	file    *os.File
	address string
}

// Listen claims a name of up to 60 bytes.
func Listen(name string) (*Listener, error) {
	address, err := addressOf(name)
	if err != nil {
		return nil, err
	}
	file, err := open(func(fd int) error {
		if err := syscall.Bind(fd, &syscall.SockaddrUnix{Name: address}); err != nil {
			return err
		}
		return syscall.Listen(fd, backlog)
	})
	if err != nil {
		return nil, err
	}
	return &Listener{file: file, address: address}, nil
}

// Accept waits for a connection of this user or of root, and closes any other.
func (l *Listener) Accept() (*os.File, error) {
	raw, err := l.file.SyscallConn()
	if err != nil {
		return nil, err
	}
	for {
		var fd int
		var acceptErr error
		err := raw.Read(func(listener uintptr) (done bool) {
			fd, acceptErr = create(func() (int, error) {
				accepted, _, err := syscall.Accept(int(listener))
				return accepted, err
			})
			return !errors.Is(acceptErr, syscall.EAGAIN)
		})
		if err := cmp.Or(err, acceptErr); err != nil {
			return nil, err
		}
		conn := os.NewFile(uintptr(fd), "socket")
		if user, known := peerOf(fd); known && mayAsk(user, os.Geteuid()) {
			return conn, nil
		}
		_ = conn.Close() // Nothing was written.
	}
}

// mayAsk reports whether one user may use the socket of another. Root could anyway.
func mayAsk(asker, owner int) bool { return asker == owner || asker == 0 }

// Close gives up the name.
func (l *Listener) Close() error {
	release(l.address)
	return l.file.Close()
}

// Dial connects to one of Names.
func Dial(name string) (*os.File, error) {
	address, err := addressOf(name)
	if err != nil {
		return nil, err
	}
	return open(func(fd int) error {
		if err := syscall.Connect(fd, &syscall.SockaddrUnix{Name: address}); err != nil {
			return err
		}
		if user, known := peerOf(fd); !known || !mayAsk(os.Geteuid(), user) {
			return ErrStranger
		}
		return nil
	})
}

// open returns a new socket, once prepare has bound or connected it.
func open(prepare func(fd int) error) (*os.File, error) {
	fd, err := create(func() (int, error) { return syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0) })
	if err != nil {
		return nil, err
	}
	if err := prepare(fd); err != nil {
		return nil, errors.Join(err, syscall.Close(fd))
	}
	return os.NewFile(uintptr(fd), "socket"), nil
}

// create keeps a new descriptor from child processes, and lets Go's poller wait for it.
func create(newDescriptor func() (int, error)) (int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := newDescriptor()
	if err != nil {
		return 0, err
	}
	syscall.CloseOnExec(fd)
	if err := syscall.SetNonblock(fd, true); err != nil {
		return 0, errors.Join(err, syscall.Close(fd))
	}
	return fd, nil
}
