//go:build unix

package local

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

const backlog = 64

// Listener is a socket that waits for connections.
type Listener struct {
	file    *os.File
	lock    *os.File
	address Address
}

// Listen claims a name of up to 60 bytes. If the name cannot be guessed, nobody can take it first.
func Listen(name string) (*Listener, error) { return listenIn(parents(), name) }

// listenIn uses the first parent that will do. One may be read-only, or have too long a path.
func listenIn(parents []string, name string) (*Listener, error) {
	var errs []error
	for _, parent := range parents {
		removeStale(parent)
		l, err := listenAt(Address{Name: name, folder: filepath.Join(parent, folderPrefix+name)})
		if err == nil {
			return l, nil
		}
		errs = append(errs, fmt.Errorf("in %s: %w", parent, err))
	}
	return nil, errors.Join(errs...)
}

func listenAt(a Address) (*Listener, error) {
	lock, err := a.makeFolder()
	if err != nil {
		return nil, err
	}
	file, err := open(func(fd int) error {
		if err := syscall.Bind(fd, &syscall.SockaddrUnix{Name: a.path()}); err != nil {
			return err
		}
		return syscall.Listen(fd, backlog)
	})
	if err != nil {
		a.remove()
		return nil, errors.Join(err, lock.Close())
	}
	return &Listener{file: file, lock: lock, address: a}, nil
}

// Accept waits for a connection.
func (l *Listener) Accept() (*os.File, error) {
	raw, err := l.file.SyscallConn()
	if err != nil {
		return nil, err
	}
	var fd int
	var acceptErr error
	err = raw.Read(func(listener uintptr) (done bool) {
		fd, acceptErr = create(func() (int, error) {
			accepted, _, err := syscall.Accept(int(listener))
			return accepted, err
		})
		return !errors.Is(acceptErr, syscall.EAGAIN)
	})
	if err := cmp.Or(err, acceptErr); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "socket"), nil
}

// Close gives up the name.
func (l *Listener) Close() error {
	l.address.remove()
	return errors.Join(l.file.Close(), l.lock.Close())
}

// mayAsk reports whether one user may use the socket of another. Root could anyway.
func mayAsk(asker, owner int) bool { return asker == owner || asker == 0 }

// Dial connects to one of List.
func Dial(a Address) (*os.File, error) {
	// Another user may have left a folder open, to pass for our agent.
	if info, err := os.Lstat(a.folder); err == nil && !mayAsk(os.Geteuid(), ownerOf(info)) {
		return nil, ErrStranger
	}
	conn, err := open(func(fd int) error { return syscall.Connect(fd, &syscall.SockaddrUnix{Name: a.path()}) })
	if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENOENT) {
		return nil, ErrGone
	}
	return conn, err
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
