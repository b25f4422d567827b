package parse

// The bits of a state. The next agent may be of another release, so they must not change.
const (
	stateKindMask      = 3
	stateIsRest        = 1 << 2
	stateInnerNUL      = 1 << 3
	stateInnerLineFeed = 1 << 4
	stateOwedShift     = 8
)

// State returns what another parser needs to go on with the stream, beside what Lines left.
func (p *Parser) State() uint64 {
	state := uint64(p.last) | uint64(p.owed)<<stateOwedShift
	if p.isRest {
		state |= stateIsRest
	}
	if p.innerNUL {
		state |= stateInnerNUL
	}
	if p.innerLineFeed {
		state |= stateInnerLineFeed
	}
	return state
}

// Resume goes on from a State. That of a new stream is 0.
func (p *Parser) Resume(state uint64) {
	p.framing = framing{
		last:          frameKind(state & stateKindMask),
		owed:          int(state >> stateOwedShift),
		isRest:        state&stateIsRest != 0,
		innerNUL:      state&stateInnerNUL != 0,
		innerLineFeed: state&stateInnerLineFeed != 0,
	}
}
