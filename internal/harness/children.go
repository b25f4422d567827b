package harness

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Children returns the ids of the processes that one has started. It needs Linux.
func Children(pid int) (children []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/stat") // The pattern is sound.
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // A process may end meanwhile.
		afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(afterName) < 2 || afterName[0] == "Z" || afterName[1] != strconv.Itoa(pid) {
			continue
		}
		child, _ := strconv.Atoi(filepath.Base(filepath.Dir(path))) // The pattern matched a number.
		children = append(children, child)
	}
	return children
}
