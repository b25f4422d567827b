// Package unread measures and reports the input that a source leaves at a stop.
package unread

import "github.com/flumec/flumec/runtime/component"

// Counter names the count of the bytes that a source received, and had to leave.
const Counter = "UnreadByteCount"

// Report counts and logs the bytes that a stop has left, if there are any.
func Report(env *component.Env, bytes int64) {
	if bytes > 0 {
		env.Counter(Counter).Add(bytes)
		env.Log.Error("input that went on through the stop was cut off; it is lost unless it is sent again", "bytes", bytes)
	}
}
