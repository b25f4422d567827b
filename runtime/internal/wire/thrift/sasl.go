package thrift

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// Step is the kind of a message in Thrift's SASL exchange. With no security
// layer, what follows the exchange is ordinary frames.
type Step byte

// The steps.
const (
	Start Step = iota + 1 // names the mechanism
	OK
	Bad
	Error
	Complete
)

// WriteStep sends one message.
func WriteStep(w io.Writer, step Step, payload []byte) error {
	_, err := w.Write(append(binary.BigEndian.AppendUint32([]byte{byte(step)}, uint32(len(payload))), payload...))
	return err
}

// ReadStep receives one message. Bad and Error become errors.
func ReadStep(r io.Reader) (Step, []byte, error) {
	var first [1]byte
	if _, err := io.ReadFull(r, first[:]); err != nil {
		return 0, nil, err
	}
	step := Step(first[0])
	if step < Start || step > Complete {
		return 0, nil, errors.New("the other end does not use Kerberos")
	}
	payload, err := readSized(r, nil)
	if err == nil && (step == Bad || step == Error) {
		err = fmt.Errorf("the other end refused: %.500q", payload)
	}
	return step, payload, err
}
