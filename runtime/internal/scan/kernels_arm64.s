//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The NEON kernels. A comparison marks bytes with 0xFF.

// MASK makes R5 a mask of the marks in V0, with four bits for each byte and the
// first byte lowest. The word is SHRN $4, V0.H8, V0.B8, which the assembler lacks.
#define MASK \
	WORD $0x0f0c8400; \
	VMOV V0.D[0], R5

// ADD_FIRST adds to R2 the place of the first mark in R5, or 16 if there is none.
#define ADD_FIRST \
	RBIT R5, R5; \
	CLZ  R5, R5; \
	ADD  R5>>2, R2, R2

// LIMIT lowers R2 to R1.
#define LIMIT \
	CMP  R1, R2; \
	CSEL LT, R2, R1, R2

// LOAD_SET puts the constants for ABSENT in V8 to V12. It uses R5.
#define LOAD_SET(set) \
	ADD   $Set_absent, set, R5;    \
	VLD1  (R5), [V8.B16, V9.B16];  \
	MOVD  $0x8040201008040201, R5; \
	VDUP  R5, V10.D2;              \
	VMOVI $15, V11.B16;            \
	VMOVI $16, V12.B16

// ABSENT marks in V0 the bytes at an address that are not in the set. It uses V1 and V2.
#define ABSENT(address) \
	VLD1   (address), [V0.B16];              \
	VUSHR  $3, V0.B16, V1.B16;               \
	VUSHR  $4, V0.B16, V2.B16;               \
	VAND   V11.B16, V0.B16, V0.B16;          \
	VBIT   V12.B16, V1.B16, V0.B16;          \
	VTBL   V0.B16, [V8.B16, V9.B16], V0.B16; \
	VTBL   V2.B16, [V10.B16], V2.B16;        \
	VCMTST V2.B16, V0.B16, V0.B16

// EQUAL marks in a register the bytes at an address that equal those of another.
#define EQUAL(address, wanted, marks) \
	VLD1  (address), [marks.B16]; \
	VCMEQ wanted.B16, marks.B16, marks.B16

// IF_CROSSES jumps if the vector at an address lies in two blocks of 4,096 bytes. It uses R5.
#define IF_CROSSES(address, label) \
	AND $4095, address, R5; \
	CMP $(4096-16), R5;     \
	BHI label

#define IF_NO_VECTORS(label) \
	MOVBU ·Vector(SB), R5; \
	CBZ   R5, label

// func Span(s []byte, i int, set *Set) int
TEXT ·Span(SB), NOSPLIT, $0-48
	IF_NO_VECTORS(portable)
	MOVD s_base+0(FP), R0
	MOVD s_len+8(FP), R1
	MOVD i+24(FP), R2
	MOVD set+32(FP), R3
	LOAD_SET(R3)
	SUB  $16, R1, R3      // the last position of a whole vector

loop:
	CMP R1, R2
	BHS none
	ADD R0, R2, R4
	CMP R3, R2
	BLE load
	IF_CROSSES(R4, finishPortably)

load:
	ABSENT(R4)
	MASK
	CBNZ R5, found
	ADD  $16, R2
	B    loop

found:
	ADD_FIRST
	LIMIT
	MOVD R2, ret+40(FP)
	RET

none:
	MOVD R1, ret+40(FP)
	RET

finishPortably:
	MOVD R2, i+24(FP)

portable:
	B ·spanPortable(SB)

// func To(s []byte, i int, c byte) int
TEXT ·To(SB), NOSPLIT, $0-48
	IF_NO_VECTORS(portable)
	MOVD  s_base+0(FP), R0
	MOVD  s_len+8(FP), R1
	MOVD  i+24(FP), R2
	MOVBU c+32(FP), R3
	VDUP  R3, V8.B16
	SUB   $16, R1, R3      // the last position of a whole vector
	ADD   $64, R2, R6      // From here on, IndexByte's wider rounds are quicker.

loop:
	CMP R1, R2
	BHS none
	CMP R6, R2
	BEQ finishPortably
	ADD R0, R2, R4
	CMP R3, R2
	BLE load
	IF_CROSSES(R4, finishPortably)

load:
	EQUAL(R4, V8, V0)
	MASK
	CBNZ R5, found
	ADD  $16, R2
	B    loop

found:
	ADD_FIRST
	LIMIT
	MOVD R2, ret+40(FP)
	RET

none:
	MOVD R1, ret+40(FP)
	RET

finishPortably:
	MOVD R2, i+24(FP)

portable:
	B ·toPortable(SB)

// func Last(s []byte, i int, c byte) int
TEXT ·Last(SB), NOSPLIT, $0-48
	IF_NO_VECTORS(portable)
	MOVD  s_base+0(FP), R0
	MOVD  s_len+8(FP), R2
	MOVD  i+24(FP), R1
	MOVBU c+32(FP), R3
	VDUP  R3, V8.B16
	CMP   R2, R1
	BHS   none

loop:
	SUB $16, R2       // the position of the vector, which may be before i
	ADD R0, R2, R4
	TBZ $63, R2, load
	IF_CROSSES(R4, finishPortably)

load:
	EQUAL(R4, V8, V0)
	MASK
	CBNZ R5, found
	CMP  R1, R2
	BGT  loop

none:
	MOVD $-1, R2
	MOVD R2, ret+40(FP)
	RET

found:
	CLZ  R5, R5
	ADD  $15, R2
	SUB  R5>>2, R2, R2
	CMP  R1, R2
	BLT  none
	MOVD R2, ret+40(FP)
	RET

finishPortably:
	ADD  $16, R2
	MOVD R2, s_len+8(FP)

portable:
	B ·lastPortable(SB)

// func Index(s []byte, i int, text string, a, b int) int
//
// R2 is a position at which text may start, and R1 the number of such starts.
// R6 and R7 are s moved on by a and by b.
TEXT ·Index(SB), NOSPLIT, $0-72
	IF_NO_VECTORS(portable)
	MOVD  text_base+32(FP), R9
	MOVD  text_len+40(FP), R10
	MOVD  a+48(FP), R6
	MOVD  b+56(FP), R7
	CMP   R10, R6
	BHS   portable             // which panics
	CMP   R10, R7
	BHS   portable
	MOVBU (R9)(R6), R3
	VDUP  R3, V8.B16
	MOVBU (R9)(R7), R3
	VDUP  R3, V9.B16
	MOVD  s_base+0(FP), R0
	ADD   R0, R6
	ADD   R0, R7
	MOVD  s_len+8(FP), R1
	SUBS  R10, R1
	BLT   none
	ADD   $1, R1
	MOVD  i+24(FP), R2
	SUB   $32, R1, R3          // the last position of two whole vectors
	SUB   $16, R1, R11         // and of one

search:
	CMP   R1, R2
	BHS   none
	ADD   R6, R2, R4
	ADD   R7, R2, R8
	CMP   R3, R2
	BGT   short
	VLD1  (R4), [V0.B16, V1.B16]
	VLD1  (R8), [V2.B16, V3.B16]
	VCMEQ V8.B16, V0.B16, V0.B16
	VCMEQ V8.B16, V1.B16, V1.B16
	VCMEQ V9.B16, V2.B16, V2.B16
	VCMEQ V9.B16, V3.B16, V3.B16
	VAND  V2.B16, V0.B16, V0.B16
	VAND  V3.B16, V1.B16, V1.B16
	VORR  V1.B16, V0.B16, V0.B16
	MASK
	CBNZ  R5, oneVector
	ADD   $32, R2
	B     search

short:
	CMP R11, R2
	BLE oneVector
	IF_CROSSES(R4, finishPortably)
	IF_CROSSES(R8, finishPortably)

oneVector:
	EQUAL(R4, V8, V0)
	EQUAL(R8, V9, V1)
	VAND V1.B16, V0.B16, V0.B16
	MASK
	AND  $0x1111111111111111, R5
	CBZ  R5, onward

candidate:
	RBIT R5, R12
	CLZ  R12, R12
	ADD  R12>>2, R2, R12
	CMP  R1, R12
	BHS  none
	ADD  R0, R12, R4     // the candidate's address
	MOVD R10, R8         // how much of text is left to compare, from its end

compareWord:
	CMP  $8, R8
	BLT  compareByte
	SUB  $8, R8
	MOVD (R9)(R8), R13
	MOVD (R4)(R8), R14
	CMP  R13, R14
	BEQ  compareWord
	B    differs

compareByte:
	CBZ   R8, found
	SUB   $1, R8
	MOVBU (R9)(R8), R13
	MOVBU (R4)(R8), R14
	CMP   R13, R14
	BEQ   compareByte

differs:
	SUB  $1, R5, R13
	ANDS R13, R5
	BNE  candidate

onward:
	ADD $16, R2
	B   search

found:
	MOVD R12, ret+64(FP)
	RET

none:
	MOVD $-1, R2
	MOVD R2, ret+64(FP)
	RET

finishPortably:
	MOVD R2, i+24(FP)

portable:
	B ·indexPortable(SB)

// FEED_BITS leaves one bit in each byte of a register that was a line feed.
#define FEED_BITS(v) \
	VCMEQ V8.B16, v.B16, v.B16; \
	VAND  V9.B16, v.B16, v.B16

// NOTE_FEED writes the offset of the highest bit of R5 at the count R3, and clears
// the bit. The count grows only if there was one.
#define NOTE_FEED \
	CLZ  R5, R7;          \
	ADD  R2, R7, R8;      \
	MOVH R8, (R4)(R3<<1); \
	CMP  $0, R5;          \
	CINC NE, R3, R3;      \
	LSR  R7, R6, R7;      \
	BIC  R7, R5, R5

// func lineFeeds(offsets *[maxFeeds]uint16, s []byte) (count, scanned int)
TEXT ·lineFeeds(SB), NOSPLIT, $0-48
	IF_NO_VECTORS(portable)
	MOVD  offsets+0(FP), R4
	MOVD  s_base+8(FP), R0
	MOVD  s_len+16(FP), R1
	MOVD  $0, R2                  // scanned
	MOVD  $0, R3                  // count
	VMOVI $10, V8.B16
	MOVD  $0x8040201008040201, R5
	VDUP  R5, V9.D2
	MOVD  $0x8000000000000000, R6
	AND   $-const_block, R1
	CBZ   R1, done

loop:
	VLD1.P 64(R0), [V0.B16, V1.B16, V2.B16, V3.B16]
	FEED_BITS(V0)
	FEED_BITS(V1)
	FEED_BITS(V2)
	FEED_BITS(V3)

	// Adding neighbours three times over packs the bits of eight bytes into one.
	VADDP V1.B16, V0.B16, V0.B16
	VADDP V3.B16, V2.B16, V2.B16
	VADDP V2.B16, V0.B16, V0.B16
	VADDP V0.B16, V0.B16, V0.B16
	VMOV  V0.D[0], R5
	RBIT  R5, R5

another:
	// An offset is written even if the block has none, so no branch depends on the
	// text, unless lines are short.
	NOTE_FEED
	CBNZ R5, another
	ADD  $const_block, R2
	CMP  $(const_maxFeeds-const_block), R3
	BHI  done
	CMP  R1, R2
	BLO  loop

done:
	MOVD R3, count+32(FP)
	MOVD R2, scanned+40(FP)
	RET

portable:
	B ·lineFeedsPortable(SB)

// SPREAD gives each byte of V0 the lesser of itself and the byte n after it, with
// V3 standing for all that follows the vector.
#define SPREAD(n) \
	VEXT  $n, V3.B16, V0.B16, V1.B16; \
	VUMIN V1.B16, V0.B16, V0.B16

// func runs(lengths []uint8, s []byte, set *Set)
//
// It goes from the last vector to the first. A byte that ends runs is given its
// place in the vector, and any other 255. The least place at or after a byte is
// that of the end of its run.
TEXT ·runs(SB), NOSPLIT, $0-56
	IF_NO_VECTORS(portable)
	MOVD  lengths_base+0(FP), R1
	MOVD  s_base+24(FP), R0
	MOVD  s_len+32(FP), R2
	MOVD  set+48(FP), R3
	LOAD_SET(R3)
	VMOVQ $0x0706050403020100, $0x0f0e0d0c0b0a0908, V13
	VMOVI $255, V14.B16
	VMOVI $(255-16), V15.B16

	// V3 is the place of the first end after this vector, as the next vector sees it.
	VMOVI $0, V3.B16
	SUB   $16, R2

loop:
	VUMIN V15.B16, V3.B16, V3.B16
	VADD  V12.B16, V3.B16, V3.B16
	ADD   R0, R2, R4
	ABSENT(R4)
	VBSL  V14.B16, V13.B16, V0.B16
	SPREAD(1)
	SPREAD(2)
	SPREAD(4)
	SPREAD(8)
	VUMIN V3.B16, V0.B16, V0.B16
	VDUP  V0.B[0], V3.B16
	VSUB  V13.B16, V0.B16, V0.B16
	ADD   R1, R2, R4
	VST1  [V0.B16], (R4)
	SUBS  $16, R2
	BGE   loop
	CMN   $16, R2
	BEQ   done

	// The first vector overlaps the second, which has measured the run that follows it.
	MOVBU 16(R1), R5
	VDUP  R5, V3.B16
	MOVD  $0, R2
	B     loop

done:
	RET

portable:
	B ·runsPortable(SB)

// AT_LEAST marks the bytes of a register that are no less than those of another. It uses V4.
#define AT_LEAST(v, least, marks) \
	VUMAX least.B16, v.B16, V4.B16; \
	VCMEQ V4.B16, v.B16, marks.B16

// FORBID_AFTER notes a fault where the last byte is lead and this one has none of
// some bits, or the last is lead+step and this one has any.
#define FORBID_AFTER(lead, step, bits) \
	VCMTST bits.B16, V0.B16, V2.B16; \
	VAND   step.B16, V2.B16, V2.B16; \
	VORR   lead.B16, V2.B16, V2.B16; \
	VCMEQ  V1.B16, V2.B16, V2.B16;   \
	VORR   V2.B16, V8.B16, V8.B16

// func followsUTF8(s []byte) bool
//
// It is mayFollow for 16 bytes at once. V0 has those bytes, and V1 to V3 the bytes
// one to three places before them. Faults gather in V8.
TEXT ·followsUTF8(SB), NOSPLIT, $0-25
	IF_NO_VECTORS(portable)
	MOVD  s_base+0(FP), R0
	MOVD  s_len+8(FP), R1
	ADD   R0, R1
	SUB   $(const_lookBack+16), R1 // where the last round starts
	VMOVI $0, V8.B16
	VMOVI $0x04, V16.B16
	VMOVI $0x0D, V17.B16
	VMOVI $0x20, V18.B16
	VMOVI $0x30, V19.B16
	VMOVI $0x80, V20.B16
	VMOVI $0xC0, V21.B16
	VMOVI $0xE0, V22.B16
	VMOVI $0xF0, V23.B16
	VMOVI $0xF5, V24.B16
	VMOVI $0xFE, V25.B16
	B     loop

	// After ASCII, more is likely. It is passed 64 bytes at a time.
wide:
	ADD    $64, R0, R2
	CMP    R1, R2
	BHI    next
	ADD    $(const_lookBack+16), R0, R4
	VLD1   (R4), [V0.B16, V1.B16, V2.B16, V3.B16]
	VORR   V1.B16, V0.B16, V0.B16
	VORR   V3.B16, V2.B16, V2.B16
	VORR   V2.B16, V0.B16, V0.B16
	VCMTST V20.B16, V0.B16, V0.B16
	MASK
	CBNZ   R5, next
	MOVD   R2, R0
	B      wide

loop:
	FMOVQ  3(R0), F5
	FMOVQ  (R0), F3
	VORR   V5.B16, V3.B16, V0.B16
	VCMTST V20.B16, V0.B16, V0.B16
	MASK
	CBZ    R5, wide
	VMOV   V5.B16, V0.B16
	FMOVQ  2(R0), F1
	FMOVQ  1(R0), F2

	AT_LEAST(V3, V23, V3)
	AT_LEAST(V2, V22, V2)
	AT_LEAST(V1, V21, V5)
	VORR  V3.B16, V2.B16, V2.B16
	VORR  V5.B16, V2.B16, V2.B16  // where a character must go on
	VAND  V21.B16, V0.B16, V3.B16
	VCMEQ V20.B16, V3.B16, V3.B16 // where one does
	VEOR  V3.B16, V2.B16, V2.B16
	VORR  V2.B16, V8.B16, V8.B16

	VAND  V25.B16, V0.B16, V2.B16
	VCMEQ V21.B16, V2.B16, V2.B16
	AT_LEAST(V0, V24, V3)
	VORR  V3.B16, V2.B16, V2.B16
	VORR  V2.B16, V8.B16, V8.B16
	FORBID_AFTER(V22, V17, V18)
	FORBID_AFTER(V23, V16, V19)

next:
	CMP  R1, R0
	BEQ  done
	ADD  $16, R0
	CMP  R1, R0
	CSEL HI, R1, R0, R0 // The last round ends where s does.
	B    loop

done:
	VMOV V8.B16, V0.B16
	MASK
	CMP  $0, R5
	CSET EQ, R5
	MOVB R5, ret+24(FP)
	RET

portable:
	B ·followsUTF8Portable(SB)
