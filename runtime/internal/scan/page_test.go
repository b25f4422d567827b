//go:build linux || darwin

package scan

import (
	"os"
	"syscall"
	"testing"
)

// A kernel that reads into the page before or after its text crashes this test.
func TestBesideUnmappedPages(t *testing.T) {
	size := os.Getpagesize()
	memory, err := syscall.Mmap(-1, 0, 4*size, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Munmap(memory) }()
	usable := memory[size : 3*size : 3*size]
	err = syscall.Mprotect(usable, syscall.PROT_READ|syscall.PROT_WRITE)
	if err != nil {
		t.Fatal(err)
	}
	for length := range 140 {
		for _, gap := range []int{0, 1, 15, 16, 31, 32} {
			atStart, acrossPages, atEnd := gap, size-gap, len(usable)-gap-length
			for _, start := range []int{atStart, acrossPages, atEnd} {
				compareEachPlace(t, usable[start:][:length:length], 23)
			}
		}
	}
	for _, length := range longLengths() {
		compareEachPlace(t, usable[:length:length], length)
		compareEachPlace(t, usable[len(usable)-length:], length)
	}
}
