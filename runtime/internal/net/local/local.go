// Package local connects the processes of one user on one host. It does without
// package net, which an agent that only moves files would otherwise have to link.
//
// On Linux a socket has an abstract name. That needs no folder, so it works on a
// read-only root and leaves nothing behind after a crash. Such a name has no
// permissions, so each end asks the system who the other is before it reads or writes.
// Other systems of the Unix family have a file in a folder that only the user can enter.
package local

import "errors"

// ErrStranger says that the other end belongs to another user, or to another container.
var ErrStranger = errors.New("it belongs to another user or container")
