package avrorpc

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/net/rpcclient"
	"github.com/flumec/flumec/runtime/internal/wire/avroevent"
)

const maxReply = 1 << 20

// caller is the sending end of one connection to an avro source.
type caller struct {
	w      io.Writer
	r      *bufio.Reader
	serial uint32
	agreed bool

	request, reply, headers, origins []byte
}

// NewCaller returns the sending end of a connection to an avro source.
func NewCaller(conn io.ReadWriter) rpcclient.Caller {
	return &caller{w: conn, r: bufio.NewReaderSize(conn, 1<<10)}
}

func (c *caller) Call(request rpcclient.Request) error {
	r, err := c.exchange(request, false)
	if err == nil && !c.agreed {
		r, err = c.exchange(request, true)
	}
	if err != nil {
		return err
	}
	r.skipMetadata()
	failed, index := r.Long() != 0, r.Long()
	switch {
	case !c.agreed:
		return errors.New("the server does not accept Flume's Avro protocol")
	case failed && r.Err == nil:
		return fmt.Errorf("the server reports an error: %.500q", r.Bytes())
	case r.Err != nil:
		return r.Err
	case index != StatusOK:
		return rpcclient.ErrRefused
	}
	return nil
}

// exchange sends a request, and returns its reply after the handshake.
func (c *caller) exchange(request rpcclient.Request, introduce bool) (r Reader, err error) {
	c.serial++
	p := BeginFrame(c.request, c.serial)
	if !c.agreed {
		if p = append(p, Source.Hash...); introduce {
			p = appendString(append(p, 2), Source.Text)
		} else {
			p = append(p, 0)
		}
		p = append(append(p, Source.Hash...), 0)
	}
	p, c.origins = appendMetadata(p, c.origins, request.Origins)
	if request.Single {
		p = avroevent.Append(appendString(p, "append"), &request.Events[0])
	} else {
		p = c.appendEvents(appendString(p, "appendBatch"), request.Events)
	}
	c.request = rpcclient.Reusable(p)
	if _, err := c.w.Write(EndFrame(p)); err != nil {
		return r, err
	}

	c.reply = c.reply[:0]
	serial, err := ReadFrame(c.r, c.readBuffer)
	if err != nil {
		return r, err
	}
	if serial != c.serial {
		return r, errors.New("the reply is not to this request")
	}
	if r.Rest = c.reply; !c.agreed {
		c.agreed = r.Long() != matchNone
		if r.present() {
			r.Bytes()
		}
		if r.present() {
			r.Fixed(hashSize)
		}
		if r.present() {
			r.skipMetadata()
		}
	}
	return r, r.Err
}

// appendEvents encodes an array, which is not empty.
func (c *caller) appendEvents(p []byte, events []event.Event) []byte {
	p = binary.AppendVarint(p, int64(len(events)))
	for i := range events {
		e := &events[i]
		if i == 0 || !event.SameHeaders(e.Headers, events[i-1].Headers) {
			c.headers = avroevent.AppendHeaders(c.headers[:0], e.Headers)
		}
		if len(c.headers) == 1 {
			p = append(p, 0)
		} else {
			p = append(p, c.headers...)
		}
		p = avroevent.AppendBody(p, e.Body)
	}
	return append(p, 0)
}

func (c *caller) readBuffer(size int64) error {
	start := len(c.reply)
	if size > int64(maxReply-start) {
		return fmt.Errorf("the reply exceeds the limit of %d bytes", maxReply)
	}
	c.reply = slices.Grow(c.reply, int(size))[:start+int(size)]
	_, err := io.ReadFull(c.r, c.reply[start:])
	return err
}
