package dfs

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/flumec/flumec/runtime/internal/store/filesystem"
)

var (
	errMalformed = errors.New("the answer is not in Hadoop's protocol")
	errSilent    = errors.New("silent for longer than the call timeout")
)

// Error is an exception from a namenode.
type Error struct {
	Class   string // without its package
	Message string
}

func newError(fullClass, text string) *Error {
	class := fullClass[strings.LastIndexByte(fullClass, '.')+1:]
	text, _, _ = strings.Cut(text, "\n\tat ") // Java's stack follows.
	// Older namenodes say "exists" when a file is where a folder should be. The caller
	// would try other names for ever, so this gets the class that newer ones give it.
	if class == "FileAlreadyExistsException" && strings.Contains(text, "is not a directory") {
		class = "ParentNotDirectoryException"
	}
	return &Error{Class: class, Message: strings.Join(strings.Fields(text), " ")}
}

func isException(err error, class string) bool {
	exception, ok := errors.AsType[*Error](err)
	return ok && exception.Class == class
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

// meansStandby reports whether the call must go to another namenode.
func (e *Error) meansStandby() bool {
	return e.Class == "StandbyException" || e.Class == "ObserverRetryOnActiveException"
}

// meansBusy reports whether the same namenode may serve the call in a moment. Safe mode
// can last for minutes, so it is an outage, in which a sink group should fail over.
func (e *Error) meansBusy() bool {
	if e.Class == "RetriableException" {
		return !strings.Contains(e.Message, "safe mode")
	}
	return e.Class == "NotReplicatedYetException"
}
