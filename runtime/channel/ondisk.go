package channel

import (
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
)

// LockName is the file that an open channel locks in each of its folders.
const LockName = "flumec.lock"

// OnDisk is a channel with folders of its own. The state of its sinks, such as
// the events that they set aside, lies there too, and is encrypted if it is.
type OnDisk interface {
	// Locate settles the folders and reads the keys, and changes nothing. It is
	// the first call after Limits.
	Locate(properties component.Properties) error

	// Folder returns the folder for other state, and a cipher or nil.
	Folder() (dir string, cipher Cipher)

	// Inspect takes the place of Open. It changes nothing, and works beside a
	// running agent. What it has to pass over goes to damaged.
	Inspect(env *component.Env, damaged func(error)) (Contents, error)
}

// Named is an OnDisk channel whose folders depend on its name.
type Named interface {
	// SetName comes before Locate.
	SetName(name string)
}

// Contents is the events that a channel holds on disk.
type Contents interface {
	// Len returns how many there are.
	Len() int
	// Measure returns about how many bytes they take, and when the oldest was
	// put. It takes the place of Next.
	Measure() (bytes int64, oldest time.Time, err error)
	// Next returns some more of them, or none at the end, and when they were put
	// if that is known.
	Next() (events []event.Event, putAt time.Time, err error)
	Close() error
}

// Mixed is a durable channel that has some of its events only in memory. A stop
// tries to deliver those.
type Mixed interface {
	// InMemory returns how many there are.
	InMemory() int
}

// Cipher encrypts and authenticates stored events. It is safe for concurrent use.
type Cipher interface {
	// Seal appends plain to dst, encrypted. The two do not overlap.
	Seal(dst, plain []byte) []byte
	// Unseal appends what Seal was given, or says why it cannot.
	Unseal(dst, sealed []byte) ([]byte, error)
}
