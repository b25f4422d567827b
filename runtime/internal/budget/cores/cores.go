// Package cores is what an agent needs to know to choose how many processor cores it uses.
package cores

import "sync/atomic"

// AllNeeded is set, as it opens, by a component that must never wait for a core. A
// socket of datagrams overflows while a sink is busy on the only one.
var AllNeeded atomic.Bool
