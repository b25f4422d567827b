package schema

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"slices"
)

// Bucketing is how a table spreads its rows. Queries skip buckets by the same
// hashes, so each oddity of Hive's is kept.
type Bucketing struct {
	Count   int   // 0 if the table has no buckets
	Columns []int // none of them nested
	// Murmur is bucketing_version 2, that of tables made since Hive 3.
	Murmur bool
}

// Bucket returns the number of a row's bucket.
func (b *Bucketing) Bucket(t *Type, row *Value) int {
	if b.Count <= 1 {
		return 0
	}
	var hash uint32
	for _, i := range b.Columns {
		switch hash *= 31; {
		case !row.Parts[i].Valid:
		case b.Murmur:
			hash += murmurHash(&t.Parts[i], &row.Parts[i])
		default:
			hash += javaHash(&t.Parts[i], &row.Parts[i])
		}
	}
	return int(hash&math.MaxInt32) % b.Count
}

// floatBits and doubleBits have Java's one NaN.
func floatBits(f float64) uint32 {
	if math.IsNaN(f) {
		return 0x7fc00000
	}
	return math.Float32bits(float32(f))
}

func doubleBits(f float64) uint64 {
	if math.IsNaN(f) {
		return 0x7ff8 << 48
	}
	return math.Float64bits(f)
}

func javaHash(t *Type, v *Value) (hash uint32) {
	fold := func(n uint64) uint32 { return uint32(n>>32 ^ n) }
	switch t.Kind {
	case BigInt:
		return fold(uint64(v.Int))
	case Float:
		return floatBits(v.Float)
	case Double:
		return fold(doubleBits(v.Float))
	case Timestamp:
		return fold(uint64(v.Int<<30 | int64(v.Nanos)))
	case String, Varchar, Char, Binary:
		if t.Kind != String {
			hash = 1
		}
		for _, c := range v.Bytes {
			hash = hash*31 + uint32(int8(c))
		}
		return hash
	case Decimal:
		n, scale := shortest(v.Unscaled, t.Scale)
		for word := range slices.Chunk(new(big.Int).Abs(n).FillBytes(make([]byte, 16)), 4) {
			hash = hash*31 + binary.BigEndian.Uint32(word)
		}
		return hash*uint32(n.Sign())*31 + uint32(scale)
	}
	return uint32(v.Int)
}

func murmurHash(t *Type, v *Value) uint32 {
	var room [16]byte
	p := room[:0]
	switch t.Kind {
	case Boolean, TinyInt:
		return uint32(v.Int)
	case SmallInt:
		p = binary.BigEndian.AppendUint16(p, uint16(v.Int))
	case Int, Date:
		p = binary.BigEndian.AppendUint32(p, uint32(v.Int))
	case BigInt:
		p = binary.BigEndian.AppendUint64(p, uint64(v.Int))
	case Float: // The bits are read as an integer, which becomes a float again.
		p = binary.BigEndian.AppendUint32(p, math.Float32bits(float32(int32(floatBits(v.Float)))))
	case Double:
		p = binary.BigEndian.AppendUint64(p, math.Float64bits(float64(int64(doubleBits(v.Float)))))
	case Timestamp:
		p = appendTimestamp(p, v.Int, v.Nanos)
	case Decimal:
		n, _ := shortest(v.Unscaled, t.Scale)
		p = twosComplement(n)
	default:
		p = v.Bytes
	}
	return murmur(p)
}

// shortest drops the zeros that end a fraction.
func shortest(unscaled *big.Int, scale int) (*big.Int, int) {
	for ; scale > 0; scale-- {
		tenth, last := new(big.Int).QuoRem(unscaled, big.NewInt(10), new(big.Int))
		if last.Sign() != 0 {
			break
		}
		unscaled = tenth
	}
	return unscaled, scale
}

// twosComplement returns n in as few bytes as hold it and its sign.
func twosComplement(n *big.Int) []byte {
	if n.Sign() >= 0 {
		return n.FillBytes(make([]byte, n.BitLen()/8+1))
	}
	p := twosComplement(new(big.Int).Not(n))
	for i := range p {
		p[i] = ^p[i]
	}
	return p
}

// appendTimestamp appends the form in which Hive keeps a timestamp: 31 bits of
// seconds, and if need be the fraction's digits backwards and the other bits.
func appendTimestamp(p []byte, seconds int64, nanos int) []byte {
	const more = 1 << 31
	var backwards int64
	for range 9 {
		backwards, nanos = backwards*10+int64(nanos%10), nanos/10
	}
	switch {
	case seconds>>31 != 0:
		return appendVLong(appendVLong(binary.BigEndian.AppendUint32(p, uint32(seconds)|more), ^backwards), seconds>>31)
	case backwards != 0:
		return appendVLong(binary.BigEndian.AppendUint32(p, uint32(seconds)|more), backwards)
	}
	return binary.BigEndian.AppendUint32(p, uint32(seconds))
}

// appendVLong appends one of Hadoop's variable-length integers.
func appendVLong(p []byte, n int64) []byte {
	first := -112
	if n >= -112 && n <= 127 {
		return append(p, byte(n))
	} else if n < 0 {
		first, n = -120, ^n
	}
	size := (bits.Len64(uint64(n)) + 7) / 8
	return append(append(p, byte(first-size)), binary.BigEndian.AppendUint64(nil, uint64(n))[8-size:]...)
}

// murmur is MurmurHash3 with Hive's seed, except that the last bytes are signed.
func murmur(p []byte) uint32 {
	scramble := func(k uint32) uint32 { return bits.RotateLeft32(k*0xcc9e2d51, 15) * 0x1b873593 }
	hash, size := uint32(104729), uint32(len(p))
	for ; len(p) >= 4; p = p[4:] {
		hash = bits.RotateLeft32(hash^scramble(binary.LittleEndian.Uint32(p)), 13)*5 + 0xe6546b64
	}
	var tail uint32
	for i, c := range p {
		tail ^= uint32(int8(c)) << (8 * i)
	}
	hash ^= scramble(tail) ^ size
	hash = (hash ^ hash>>16) * 0x85ebca6b
	hash = (hash ^ hash>>13) * 0xc2b2ae35
	return hash ^ hash>>16
}
