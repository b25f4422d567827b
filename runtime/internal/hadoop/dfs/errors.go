package dfs

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/flumec/flumec/runtime/internal/store/filesystem"
)

// Error is an exception from a namenode.
type Error struct {
	Class   string // without its package
	Message string
}

func newError(class, text string) *Error {
	text, _, _ = strings.Cut(text, "\n\tat ") // Java's stack follows.
	if strings.Contains(text, "is not a directory") && strings.HasSuffix(class, "FileAlreadyExistsException") {
		class = "ParentNotDirectoryException" // as newer namenodes call it: another name would not help
	}
	return &Error{class[strings.LastIndexByte(class, '.')+1:], strings.Join(strings.Fields(text), " ")}
}

func (e *Error) Error() string { return e.Class + ": " + e.Message }

// Is maps the exceptions that callers act on.
func (e *Error) Is(target error) bool {
	switch e.Class {
	case "FileAlreadyExistsException", "AlreadyBeingCreatedException", "RecoveryInProgressException":
		return target == fs.ErrExist
	case "FileNotFoundException":
		return target == fs.ErrNotExist
	case "RpcNoSuchMethodException":
		return target == errors.ErrUnsupported
	case "AccessControlException":
		return target == fs.ErrPermission
	case "InvalidPathException", "FSLimitException$PathComponentTooLongException":
		return target == filesystem.ErrBadName
	}
	return false
}

// Confined reports whether the trouble is with one path, and not with the cluster.
func (e *Error) Confined() bool {
	for _, part := range []string{"AccessControl", "Quota", "FSLimit", "ParentNotDirectory", "FileNotFound", "InvalidPath"} {
		if strings.Contains(e.Class, part) {
			return true
		}
	}
	return false
}
