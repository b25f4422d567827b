//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The AVX2 kernels. A comparison marks bytes with 0xFF, and VPMOVMSKB makes a mask
// of the marks, whose lowest bit is the first byte. Every way out of vector code
// passes VZEROUPPER, without which Go's SSE code is slow on some processors.

#define FILL(name, a, b, c, d) \
	DATA name<>+0(SB)/8, $a;  \
	DATA name<>+8(SB)/8, $b;  \
	DATA name<>+16(SB)/8, $c; \
	DATA name<>+24(SB)/8, $d; \
	GLOBL name<>(SB), RODATA|NOPTR, $32
#define REPEAT(name, word) FILL(name, word, word, word, word)

REPEAT(highBit, 0x8080808080808080)
REPEAT(lowNibble, 0x0f0f0f0f0f0f0f0f)
REPEAT(bitOfNibble, 0x8040201008040201)
REPEAT(lineFeed, 0x0a0a0a0a0a0a0a0a)
REPEAT(vectorSize, 0x2020202020202020)

// Byte k is 255-k.
FILL(countdown, 0xf8f9fafbfcfdfeff, 0xf0f1f2f3f4f5f6f7, 0xe8e9eaebecedeeef, 0xe0e1e2e3e4e5e6e7)

// LOAD_SET puts the tables for ABSENT in Y8 to Y10.
#define LOAD_SET(set) \
	VBROADCASTI128 Set_absent(set), Y8;      \
	VBROADCASTI128 (Set_absent+16)(set), Y9; \
	VMOVDQU        bitOfNibble<>(SB), Y10

// ABSENT marks in Y0 the bytes at an address that are not in the set. It uses Y1
// and Y2. A shuffle gives zero for an index from 0x80, so one table answers for each byte.
#define ABSENT(address) \
	VMOVDQU  address, Y0;             \
	VPXOR    highBit<>(SB), Y0, Y1;   \
	VPSRLW   $4, Y0, Y2;              \
	VPSHUFB  Y0, Y8, Y0;              \
	VPSHUFB  Y1, Y9, Y1;              \
	VPAND    lowNibble<>(SB), Y2, Y2; \
	VPOR     Y1, Y0, Y0;              \
	VPSHUFB  Y2, Y10, Y2;             \
	VPAND    Y2, Y0, Y0;              \
	VPCMPEQB Y2, Y0, Y0

// IF_CROSSES jumps if the vector at an address lies in two blocks of 4,096 bytes. It uses DX.
#define IF_CROSSES(address, label) \
	LEAQ address, DX;    \
	ANDL $4095, DX;      \
	CMPL DX, $(4096-32); \
	JA   label

// func Span(s []byte, i int, set *Set) int
TEXT ·Span(SB), NOSPLIT, $0-48
	CMPB ·Vector(SB), $0
	JEQ  portable
	MOVQ s_base+0(FP), SI
	MOVQ s_len+8(FP), BX
	MOVQ i+24(FP), AX
	MOVQ set+32(FP), DI
	CMPQ AX, BX
	JAE  none
	LOAD_SET(DI)
	LEAQ -32(BX), CX      // the last position of a whole vector
	CMPQ AX, CX
	JGT  tail

loop:
	ABSENT((SI)(AX*1))
	VPMOVMSKB Y0, DX
	TESTL     DX, DX
	JNZ       found
	ADDQ      $32, AX
	CMPQ      AX, CX
	JLE       loop
	CMPQ      AX, BX
	JEQ       none

tail:
	IF_CROSSES((SI)(AX*1), finishPortably)
	ABSENT((SI)(AX*1))
	VPMOVMSKB Y0, DX
	SUBQ      AX, BX
	BTSL      BX, DX // The end of s ends the run too.

found:
	TZCNTL DX, DX
	ADDQ   DX, AX
	MOVQ   AX, ret+40(FP)
	VZEROUPPER
	RET

none:
	MOVQ BX, ret+40(FP)
	VZEROUPPER
	RET

finishPortably:
	MOVQ AX, i+24(FP)
	VZEROUPPER

portable:
	JMP ·spanPortable(SB)

// ANY_IN_FOUR leaves DX zero if none of the 128 bytes from SI+AX equals those of Y8.
// It uses Y0 to Y3.
#define ANY_IN_FOUR \
	VPCMPEQB  (SI)(AX*1), Y8, Y0;   \
	VPCMPEQB  32(SI)(AX*1), Y8, Y1; \
	VPCMPEQB  64(SI)(AX*1), Y8, Y2; \
	VPCMPEQB  96(SI)(AX*1), Y8, Y3; \
	VPOR      Y1, Y0, Y0;           \
	VPOR      Y3, Y2, Y2;           \
	VPOR      Y2, Y0, Y0;           \
	VPMOVMSKB Y0, DX

// STEP_BACK lowers AX until SI+AX is a multiple of 32, since aligned loads are quicker. It uses DX.
#define STEP_BACK \
	LEAQ (SI)(AX*1), DX; \
	ANDL $31, DX;        \
	SUBQ DX, AX

// func To(s []byte, i int, c byte) int
TEXT ·To(SB), NOSPLIT, $0-48
	CMPB         ·Vector(SB), $0
	JEQ          portable
	MOVQ         s_base+0(FP), SI
	MOVQ         s_len+8(FP), BX
	MOVQ         i+24(FP), AX
	CMPQ         AX, BX
	JAE          none
	VPBROADCASTB c+32(FP), Y8
	LEAQ         -32(BX), CX      // the last position of a whole vector
	CMPQ         AX, CX
	JGT          tail

	// Most searches end in their first vector.
	VPCMPEQB  (SI)(AX*1), Y8, Y0
	VPMOVMSKB Y0, DX
	TESTL     DX, DX
	JNZ       found
	ADDQ      $32, AX
	LEAQ      512(AX), DX
	CMPQ      DX, CX
	JGT       onward
	STEP_BACK
	LEAQ      -128(BX), DI

	PCALIGN $32

longLoop:
	ANY_IN_FOUR
	TESTL DX, DX
	JNZ   loop
	ADDQ  $128, AX
	CMPQ  AX, DI
	JLE   longLoop
	JMP   onward

	PCALIGN $32

loop:
	VPCMPEQB  (SI)(AX*1), Y8, Y0
	VPMOVMSKB Y0, DX
	TESTL     DX, DX
	JNZ       found
	ADDQ      $32, AX

onward:
	CMPQ AX, CX
	JLE  loop
	CMPQ AX, BX
	JEQ  none

tail:
	IF_CROSSES((SI)(AX*1), finishPortably)
	VPCMPEQB  (SI)(AX*1), Y8, Y0
	VPMOVMSKB Y0, DX
	SUBQ      AX, BX
	BTSL      BX, DX             // The end of s ends the search too.

found:
	TZCNTL DX, DX
	ADDQ   DX, AX
	MOVQ   AX, ret+40(FP)
	VZEROUPPER
	RET

none:
	MOVQ BX, ret+40(FP)
	VZEROUPPER
	RET

finishPortably:
	MOVQ AX, i+24(FP)
	VZEROUPPER

portable:
	JMP ·toPortable(SB)

// func Last(s []byte, i int, c byte) int
TEXT ·Last(SB), NOSPLIT, $0-48
	CMPB         ·Vector(SB), $0
	JEQ          portable
	MOVQ         s_base+0(FP), SI
	MOVQ         s_len+8(FP), AX
	MOVQ         i+24(FP), BX
	CMPQ         BX, AX
	JAE          none
	VPBROADCASTB c+32(FP), Y8

loop:
	SUBQ      $32, AX            // the position of the vector, which may be before i
	CMPQ      AX, BX
	JLE       head
	VPCMPEQB  (SI)(AX*1), Y8, Y0
	VPMOVMSKB Y0, DX
	TESTL     DX, DX
	JZ        loop

found:
	BSRL DX, DX
	ADDQ DX, AX
	MOVQ AX, ret+40(FP)
	VZEROUPPER
	RET

head:
	TESTQ AX, AX
	JGE   inside
	IF_CROSSES((SI)(AX*1), finishPortably)

inside:
	VPCMPEQB  (SI)(AX*1), Y8, Y0
	VPMOVMSKB Y0, DX
	SUBQ      AX, BX
	SHRXL     BX, DX, DX         // Drop the bytes before i.
	ADDQ      BX, AX
	TESTL     DX, DX
	JNZ       found

none:
	MOVQ $-1, ret+40(FP)
	VZEROUPPER
	RET

finishPortably:
	ADDQ $32, AX
	MOVQ AX, s_len+8(FP)
	VZEROUPPER

portable:
	JMP ·lastPortable(SB)

// PAIRS marks in a register the 32 starts from AX+offset that have both bytes. It uses Y2.
#define PAIRS(offset, marks) \
	VPCMPEQB offset(SI)(AX*1), Y8, marks; \
	VPCMPEQB offset(DI)(AX*1), Y9, Y2;    \
	VPAND    Y2, marks, marks

// func Index(s []byte, i int, text string, a, b int) int
//
// AX is a position at which text may start, and BX the number of such starts.
// SI and DI are s moved on by a and by b.
TEXT ·Index(SB), NOSPLIT, $0-72
	CMPB         ·Vector(SB), $0
	JEQ          portable
	MOVQ         text_base+32(FP), R8
	MOVQ         text_len+40(FP), R9
	MOVQ         a+48(FP), SI
	MOVQ         b+56(FP), DI
	CMPQ         SI, R9
	JAE          portable             // which panics
	CMPQ         DI, R9
	JAE          portable
	VPBROADCASTB (R8)(SI*1), Y8
	VPBROADCASTB (R8)(DI*1), Y9
	MOVQ         s_base+0(FP), R10
	ADDQ         R10, SI
	ADDQ         R10, DI
	MOVQ         s_len+8(FP), BX
	SUBQ         R9, BX
	JLT          none
	INCQ         BX
	MOVQ         i+24(FP), AX
	LEAQ         -64(BX), CX          // the last position of two whole vectors
	LEAQ         -128(BX), R11        // and of four

	// A line of ordinary length often lacks the first byte, which a few wide rounds show.
	CMPQ AX, BX
	JAE  none
	MOVQ R11, DX
	SUBQ AX, DX
	CMPQ DX, $512
	JA   search   // also if it is negative

glance:
	ANY_IN_FOUR
	TESTL   DX, DX
	JNZ     search
	CMPQ    AX, R11
	JEQ     none
	ADDQ    $128, AX
	CMPQ    AX, R11
	CMOVQGT R11, AX  // The last round ends where the starts do.
	JMP     glance

search:
	CMPQ AX, BX
	JAE  none
	CMPQ AX, CX
	JGT  short

loop:
	PAIRS(0, Y0)
	PAIRS(32, Y1)
	VPOR      Y0, Y1, Y2
	VPMOVMSKB Y2, DX
	TESTL     DX, DX
	JNZ       foundInTwo
	ADDQ      $64, AX
	LEAQ      512(AX), DX
	CMPQ      DX, CX
	JLE       long

onward:
	CMPQ AX, CX
	JLE  loop

	// One more round ends where the starts do. Those that it repeats have no pair.
	CMPQ AX, BX
	JEQ  none
	MOVQ CX, AX
	JMP  loop

long:
	STEP_BACK
	LEAQ -128(BX), R11

	// For as long as the first byte is absent, the second needs no look.
firstAlone:
	ANY_IN_FOUR
	TESTL DX, DX
	JNZ   longLoop
	ADDQ  $128, AX
	CMPQ  AX, R11
	JLE   firstAlone
	JMP   onward

longLoop:
	PAIRS(0, Y0)
	PAIRS(32, Y1)
	PAIRS(64, Y3)
	PAIRS(96, Y4)
	VPOR      Y0, Y1, Y1
	VPOR      Y3, Y4, Y4
	VPOR      Y1, Y4, Y4
	VPMOVMSKB Y4, DX
	TESTL     DX, DX
	JNZ       loop
	ADDQ      $128, AX
	CMPQ      AX, R11
	JLE       longLoop
	JMP       onward

short:
	// R14 is where the search goes on, if all the candidates in DX are false.
	LEAQ 32(AX), R14
	CMPQ R14, BX
	JLE  whole
	IF_CROSSES((SI)(AX*1), finishPortably)
	IF_CROSSES((DI)(AX*1), finishPortably)

whole:
	PAIRS(0, Y0)
	VPMOVMSKB Y0, DX
	TESTL     DX, DX
	JNZ       candidate
	MOVQ      R14, AX
	JMP       search

foundInTwo:
	VPMOVMSKB Y0, R11
	VPMOVMSKB Y1, DX
	SHLQ      $32, DX
	ORQ       R11, DX
	LEAQ      64(AX), R14

candidate:
	TZCNTQ DX, R11
	ADDQ   AX, R11
	CMPQ   R11, BX
	JAE    none
	ADDQ   R10, R11 // the candidate's address
	MOVQ   R9, R12  // how much of text is left to compare, from its end
	CMPQ   R9, $8
	JB     compareByte

compareWord:
	MOVQ -8(R8)(R12*1), R13
	CMPQ R13, -8(R11)(R12*1)
	JNE  differs
	SUBQ $8, R12
	CMPQ R12, $8
	JA   compareWord
	MOVQ (R8), R13
	CMPQ R13, (R11)
	JEQ  found

differs:
	BLSRQ DX, DX
	JNZ   candidate
	MOVQ  R14, AX
	JMP   search

compareByte:
	MOVBLZX -1(R8)(R12*1), R13
	CMPB    R13, -1(R11)(R12*1)
	JNE     differs
	DECQ    R12
	JNZ     compareByte

found:
	SUBQ R10, R11
	MOVQ R11, ret+64(FP)
	VZEROUPPER
	RET

none:
	MOVQ $-1, ret+64(FP)
	VZEROUPPER
	RET

finishPortably:
	MOVQ AX, i+24(FP)
	VZEROUPPER

portable:
	JMP ·indexPortable(SB)

// NOTE_FEED moves the lowest bit of the mask in DX, as an offset, to an address.
#define NOTE_FEED(address) \
	TZCNTQ DX, R9;      \
	ADDL   AX, R9;      \
	MOVW   R9, address; \
	BLSRQ  DX, DX

// func lineFeeds(offsets *[maxFeeds]uint16, s []byte) (count, scanned int)
TEXT ·lineFeeds(SB), NOSPLIT, $0-48
	CMPB    ·Vector(SB), $0
	JEQ     portable
	MOVQ    offsets+0(FP), DI
	MOVQ    s_base+8(FP), SI
	MOVQ    s_len+16(FP), BX
	XORL    AX, AX             // scanned
	XORL    CX, CX             // count
	VMOVDQU lineFeed<>(SB), Y8
	ANDQ    $-const_block, BX
	JZ      done

	PCALIGN $32

loop:
	VPCMPEQB  (SI)(AX*1), Y8, Y0
	VPCMPEQB  32(SI)(AX*1), Y8, Y1
	VPMOVMSKB Y0, DX
	VPMOVMSKB Y1, R8
	SHLQ      $32, R8
	ORQ       R8, DX
	POPCNTQ   DX, R8

	// Two offsets are written even if the block has fewer, and the count passes only
	// the real ones. So no branch depends on the text, unless lines are very short.
	NOTE_FEED((DI)(CX*2))
	NOTE_FEED(2(DI)(CX*2))
	JNZ crowded

next:
	ADDQ R8, CX
	ADDQ $const_block, AX
	CMPQ CX, $(const_maxFeeds-const_block)
	JA   done
	CMPQ AX, BX
	JB   loop

done:
	MOVQ CX, count+32(FP)
	MOVQ AX, scanned+40(FP)
	VZEROUPPER
	RET

crowded:
	LEAQ 4(DI)(CX*2), R10

another:
	NOTE_FEED((R10))
	LEAQ 2(R10), R10 // Unlike an addition, this keeps the flags.
	JNZ  another
	JMP  next

portable:
	JMP ·lineFeedsPortable(SB)

// SPREAD gives each byte of Y0 the greater of itself and the byte n after it in its half.
#define SPREAD(n) \
	VPSRLDQ $n, Y0, Y1; \
	VPMAXUB Y1, Y0, Y0

// func runs(lengths []uint8, s []byte, set *Set)
//
// It goes from the last vector to the first. A byte that ends runs, k bytes from
// the start of the vector, has the nearness 255-k; any other has 0. The greatest
// nearness at or after a byte is that of the end of its run.
TEXT ·runs(SB), NOSPLIT, $0-56
	CMPB    ·Vector(SB), $0
	JEQ     portable
	MOVQ    lengths_base+0(FP), DI
	MOVQ    s_base+24(FP), SI
	MOVQ    s_len+32(FP), AX
	MOVQ    set+48(FP), DX
	LOAD_SET(DX)
	VMOVDQU countdown<>(SB), Y11
	VMOVDQU vectorSize<>(SB), Y12
	VPXOR   Y13, Y13, Y13

	// Y3 is the nearness of the first end after this vector, as the next vector sees it.
	VPCMPEQB Y3, Y3, Y3
	SUBQ     $32, AX

loop:
	ABSENT((SI)(AX*1))
	VPAND Y11, Y0, Y0
	SPREAD(1)
	SPREAD(2)
	SPREAD(4)
	SPREAD(8)

	// The low half takes in the high half, and both take in what follows the vector.
	VPSHUFB      Y13, Y0, Y1
	VEXTRACTI128 $1, Y1, X1
	VPMAXUB      Y1, Y0, Y0
	VPSUBUSB     Y12, Y3, Y3
	VPBROADCASTB X0, Y1
	VPMAXUB      Y3, Y0, Y0
	VPMAXUB      Y1, Y3, Y3

	VPSUBB  Y0, Y11, Y0
	VMOVDQU Y0, (DI)(AX*1)
	SUBQ    $32, AX
	JGE     loop
	CMPQ    AX, $-32
	JEQ     done

	// The first vector overlaps the second, which has measured the run that follows it.
	VPBROADCASTB 32(DI), Y3
	VPCMPEQB     Y1, Y1, Y1
	VPXOR        Y1, Y3, Y3
	XORL         AX, AX
	JMP          loop

done:
	VZEROUPPER
	RET

portable:
	JMP ·runsPortable(SB)

REPEAT(x04, 0x0404040404040404)
REPEAT(x0D, 0x0d0d0d0d0d0d0d0d)
REPEAT(x8F, 0x8f8f8f8f8f8f8f8f)
REPEAT(x9F, 0x9f9f9f9f9f9f9f9f)
REPEAT(xBF, 0xbfbfbfbfbfbfbfbf)
REPEAT(xC0, 0xc0c0c0c0c0c0c0c0)
REPEAT(xDF, 0xdfdfdfdfdfdfdfdf)
REPEAT(xE0, 0xe0e0e0e0e0e0e0e0)
REPEAT(xEF, 0xefefefefefefefef)
REPEAT(xF0, 0xf0f0f0f0f0f0f0f0)
REPEAT(xF4, 0xf4f4f4f4f4f4f4f4)
REPEAT(xFE, 0xfefefefefefefefe)

// FORBID_AFTER notes a fault where the last byte is lead and this one is at most
// limit, or the last is lead+step and this one is greater.
#define FORBID_AFTER(lead, step, limit) \
	VPCMPGTB limit<>(SB), Y0, Y2; \
	VPAND    step<>(SB), Y2, Y2;  \
	VPOR     lead<>(SB), Y2, Y2;  \
	VPCMPEQB Y1, Y2, Y2;          \
	VPOR     Y2, Y8, Y8

// func followsUTF8(s []byte) bool
//
// It is mayFollow for 32 bytes at once. Y0 has those bytes, and Y1 to Y3 the bytes
// one to three places before them. Faults gather in Y8.
TEXT ·followsUTF8(SB), NOSPLIT, $0-25
	CMPB    ·Vector(SB), $0
	JEQ     portable
	MOVQ    s_base+0(FP), SI
	MOVQ    s_len+8(FP), BX
	LEAQ    -const_minFollowed(SI)(BX*1), BX // where the last round starts
	VPXOR   Y8, Y8, Y8
	VPXOR   Y9, Y9, Y9
	VMOVDQU xC0<>(SB), Y10
	JMP     loop

	// After ASCII, more is likely. It is passed 128 bytes at a time.
wide:
	LEAQ      128(SI), AX
	CMPQ      AX, BX
	JA        next
	VMOVDQU   35(SI), Y0
	VPOR      67(SI), Y0, Y0
	VPOR      99(SI), Y0, Y0
	VPOR      131(SI), Y0, Y0
	VPMOVMSKB Y0, DX
	TESTL     DX, DX
	JNZ       next
	MOVQ      AX, SI
	JMP       wide

loop:
	VMOVDQU   3(SI), Y0
	VMOVDQU   (SI), Y3
	VPOR      Y0, Y3, Y1
	VPMOVMSKB Y1, DX
	TESTL     DX, DX
	JZ        wide
	VMOVDQU   2(SI), Y1
	VMOVDQU   1(SI), Y2

	// A subtraction that stops at zero leaves something only of a greater byte.
	VPSUBUSB xEF<>(SB), Y3, Y3
	VPSUBUSB xDF<>(SB), Y2, Y2
	VPSUBUSB xBF<>(SB), Y1, Y4
	VPOR     Y3, Y2, Y2
	VPOR     Y4, Y2, Y2
	VPCMPEQB Y9, Y2, Y2        // where a character must begin
	VPCMPGTB Y0, Y10, Y3       // where none does: as signed bytes, 0x80 to 0xBF are the least
	VPCMPEQB Y2, Y3, Y2
	VPOR     Y2, Y8, Y8

	VPAND    xFE<>(SB), Y0, Y2
	VPCMPEQB Y10, Y2, Y2
	VPSUBUSB xF4<>(SB), Y0, Y3
	VPOR     Y3, Y2, Y2
	VPOR     Y2, Y8, Y8
	FORBID_AFTER(xE0, x0D, x9F)
	FORBID_AFTER(xF0, x04, x8F)

next:
	CMPQ    SI, BX
	JEQ     done
	ADDQ    $32, SI
	CMPQ    SI, BX
	CMOVQHI BX, SI  // The last round ends where s does.
	JMP     loop

done:
	VPTEST Y8, Y8
	SETEQ  ret+24(FP)
	VZEROUPPER
	RET

portable:
	JMP ·followsUTF8Portable(SB)
