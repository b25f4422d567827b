//go:build !purego

package scan

// hasVectors reports whether the processor and the system allow all the
// instructions that the kernels use. golang.org/x/sys/cpu would know, but an agent
// that needs only the standard library must build offline.
func hasVectors() bool {
	const (
		popcnt, osxsave, avx = 1 << 23, 1 << 27, 1 << 28 // in ECX of leaf 1
		bmi1, avx2, bmi2     = 1 << 3, 1 << 5, 1 << 8    // in EBX of leaf 7
		xmm, ymm             = 1 << 1, 1 << 2            // in XCR0
	)
	hasAll := func(register, features uint32) bool { return register&features == features }

	lastLeaf, _, _ := cpuid(0)
	if lastLeaf < 7 {
		return false
	}
	_, _, basic := cpuid(1)
	_, extended, _ := cpuid(7)
	// savedRegisters faults without osxsave, so it comes last.
	return hasAll(basic, popcnt|osxsave|avx) && hasAll(extended, bmi1|avx2|bmi2) && hasAll(savedRegisters(), xmm|ymm)
}

func cpuid(leaf uint32) (eax, ebx, ecx uint32)

// savedRegisters returns XCR0, which says which registers the system keeps for a thread.
func savedRegisters() uint32
