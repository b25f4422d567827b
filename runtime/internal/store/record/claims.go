package record

import (
	"encoding/binary"

	"github.com/flumec/flumec/runtime/channel"
)

const claimsSizeLength = 4

func appendClaims(dst []byte, claims []channel.Claim) []byte {
	sizeAt := len(dst)
	dst = append(dst, make([]byte, claimsSizeLength)...)
	for _, c := range claims {
		dst = binary.AppendUvarint(dst, uint64(len(c.Stream)))
		dst = append(dst, c.Stream...)
		dst = binary.AppendUvarint(dst, uint64(len(c.Proof)))
		dst = append(dst, c.Proof...)
		dst = binary.LittleEndian.AppendUint64(dst, c.Start)
		dst = binary.LittleEndian.AppendUint64(dst, c.End)
		replaces := byte(0)
		if c.Replaces {
			replaces = 1
		}
		dst = append(dst, replaces)
	}
	binary.LittleEndian.PutUint32(dst[sizeAt:], uint32(len(dst)-sizeAt-claimsSizeLength))
	return dst
}

// splitClaims returns the two parts of a payload.
func splitClaims(h Header, payload []byte) (claims, events []byte, err error) {
	if !h.Claimed {
		return nil, payload, nil
	}
	if len(payload) < claimsSizeLength {
		return nil, nil, ErrMalformed
	}
	size := uint64(binary.LittleEndian.Uint32(payload))
	rest := payload[claimsSizeLength:]
	if size > uint64(len(rest)) {
		return nil, nil, ErrMalformed
	}
	return rest[:size], rest[size:], nil
}

// Claims returns copies of a record's claims. It returns none if they are malformed.
func Claims(h Header, payload []byte) (claims []channel.Claim) {
	const fixedLength = 8 + 8 + 1
	encoded, _, _ := splitClaims(h, payload)
	in := payloadReader{rest: encoded}
	for len(in.rest) > 0 {
		c := channel.Claim{Stream: string(in.bytes())}
		c.Proof = append(c.Proof, in.bytes()...)
		if in.failed || len(in.rest) < fixedLength {
			return nil
		}
		c.Start = binary.LittleEndian.Uint64(in.rest)
		c.End = binary.LittleEndian.Uint64(in.rest[8:])
		c.Replaces = in.rest[16] != 0
		in.rest = in.rest[fixedLength:]
		if c.Start >= c.End {
			return nil
		}
		claims = append(claims, c)
	}
	return claims
}
