package descriptors

// measure returns a limit that only guards against a runaway, since Windows gives
// a process millions of handles.
func measure() (limit, open int) { return 1 << 17, 0 }
