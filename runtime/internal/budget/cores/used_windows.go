package cores

import "time"

// Used returns the processor time of the process so far, if the system tells.
func Used() (time.Duration, bool) { return 0, false }
