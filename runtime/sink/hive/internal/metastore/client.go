// Package metastore is a client of Hive's metastore, from version 3 on.
package metastore

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/internal/security/kerberos"
	"github.com/flumec/flumec/runtime/internal/wire/thrift"
)

const maxReply = 16 << 20

// Options say how to reach the metastore, and which table is meant.
type Options struct {
	Addresses       []string // tried in turn
	Database, Table string
	Timeout         time.Duration // of each call
	User, Host      string
	// Login, unless it is nil, proves the client to Principal, which is service/host.
	Login     *kerberos.Login
	Principal string
}

// Client works on one table. It connects when it must, and is safe for concurrent use.
type Client struct {
	options Options

	mu      sync.Mutex
	current int // of the addresses
	conn    net.Conn
	in      io.Reader
}

// New returns a client, and contacts nobody.
func New(o Options) *Client { return &Client{options: o} }

// Error is a refusal by a metastore that works.
type Error struct {
	Method, Message string
	// exception is its place among those that the method declares, from 1.
	exception int16
}

func (e *Error) Error() string {
	return fmt.Sprintf("the metastore refused %s: %.500s", e.Method, e.Message)
}

func threw(err error, exception int16) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.exception == exception
}

// Close ends the connection.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.disconnect()
}

func (c *Client) disconnect() {
	if c.conn != nil {
		_ = c.conn.Close() // Nothing is unsent.
		c.conn = nil
	}
}

// call returns a method's result. If a connection fails, the call is repeated on
// a new one to each address in turn, which does no harm for any method used here.
func (c *Client) call(ctx context.Context, method string, arguments fields) (result value, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for tried := 0; tried < len(c.options.Addresses); {
		address, fresh := c.options.Addresses[c.current], c.conn == nil
		result, err = c.callAt(ctx, address, method, arguments)
		if _, refused := errors.AsType[*Error](err); err == nil || refused {
			break
		}
		c.disconnect()
		err = fmt.Errorf("metastore %s: %w", address, err)
		if fresh {
			tried++
			c.current = (c.current + 1) % len(c.options.Addresses)
		}
	}
	return result, err
}

func (c *Client) callAt(ctx context.Context, address, method string, arguments fields) (value, error) {
	deadline, fresh := time.Now().Add(c.options.Timeout), c.conn == nil
	if fresh {
		conn, err := (&net.Dialer{Deadline: deadline}).DialContext(ctx, "tcp", address)
		if err != nil {
			return value{}, err
		}
		c.conn, c.in = conn, bufio.NewReader(conn)
	}
	conn := c.conn
	if err := conn.SetDeadline(deadline); err != nil {
		return value{}, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if fresh {
		if err := c.introduce(address); err != nil {
			c.disconnect()
			return value{}, err
		}
	}
	return c.exchange(method, arguments)
}

// introduce says who calls, so that a new partition's folder belongs to that user.
func (c *Client) introduce(address string) error {
	if c.options.Login != nil {
		return c.authenticate(address)
	}
	const (
		userField   = 1
		groupsField = 2
	)
	_, err := c.exchange("set_ugi", fields{}.text(userField, c.options.User).texts(groupsField, nil))
	if errors.Is(err, io.EOF) || errors.Is(err, thrift.ErrMalformed) {
		return fmt.Errorf("it is no metastore, or it wants Kerberos and $HIVE_CONF_DIR/hive-site.xml does not turn that on: %w", err)
	}
	return err
}

func (c *Client) exchange(method string, arguments fields) (value, error) {
	const serial = 0 // A connection ends with any call that is not answered.
	message := append(fields{0x80, 1, 0, byte(thrift.Call)}.sized(method).size(serial), arguments...).end()
	if c.options.Login != nil {
		message = append(fields{}.size(len(message)), message...)
	}
	if _, err := c.conn.Write(message); err != nil {
		return value{}, err
	}

	left := int64(maxReply)
	r := &thrift.Reader{More: func(n int64) ([]byte, error) {
		left -= n
		if left < 0 {
			return nil, fmt.Errorf("the reply has more than %d bytes", maxReply)
		}
		p := make([]byte, n)
		_, err := io.ReadFull(c.in, p)
		return p, err
	}}
	header := r.Header()
	reply := readValue(r, thrift.Struct, 0).record
	switch {
	case r.Err != nil:
		return value{}, r.Err
	case string(header.Name) != method:
		return value{}, errors.New("the reply is not to this request")
	case header.Kind == thrift.Exception && strings.HasPrefix(reply[thrift.ExceptionTextField].text, "Invalid method name"):
		return value{}, &Error{Method: method, Message: "it has no such method, and this sink needs Hive 3 or later"}
	case header.Kind == thrift.Exception:
		return value{}, &Error{Method: method, Message: reply[thrift.ExceptionTextField].text}
	}
	const messageField = 1 // of each exception that the metastore declares
	for id, exception := range reply {
		if id != thrift.ResultField {
			return value{}, &Error{Method: method, Message: exception.record[messageField].text, exception: id}
		}
	}
	return reply[thrift.ResultField], nil
}
