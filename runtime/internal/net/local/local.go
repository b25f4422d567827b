// Package local connects the processes of one user on one host. It does without
// package net, which an agent that only moves files would otherwise have to link.
//
// A socket is a file in a folder of its own, which only its user can enter. The folder
// has the socket's name, so that all can see what runs, and be told whose it is.
package local

import "errors"

var (
	// ErrStranger says that a socket belongs to another user.
	ErrStranger = errors.New("it belongs to another user")
	// ErrGone says that a socket's process has ended.
	ErrGone = errors.New("it has ended")
)

// Address is where a socket may be listening.
type Address struct {
	Name   string // as given to Listen
	folder string
}
