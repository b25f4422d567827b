//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

const eventsPerPost = 100

var posts = workload{name: "posts", prepare: choosePort, feed: feedPosts, config: `
a1.sources = r1
a1.sources.r1.type = http
a1.sources.r1.bind = 127.0.0.1
a1.sources.r1.port = ${sys:port}
a1.sources.r1.channels = c1
` + bigMemory + bigToFile}

// feedPosts sends a part as JSON requests on one connection, each after the answer to the last.
func feedPosts(ctx context.Context, t *trial, p part) error {
	conn, err := t.connect(ctx)
	if err != nil {
		return err
	}
	var (
		answers = bufio.NewReader(conn)
		body    []byte
		events  int
		failure error
	)
	err = eachLineOf(p.path, func(line []byte) {
		if failure != nil {
			return
		}
		body = appendEvent(body, events, line)
		events++
		if events%eventsPerPost == 0 || events == p.events {
			failure = post(conn, answers, append(body, ']'))
			body = body[:0]
		}
	})
	return errors.Join(err, failure, conn.Close())
}

// appendEvent adds an event to a JSON array that is still open. Of what JSON
// escapes, the lines have only quotes.
func appendEvent(array []byte, n int, line []byte) []byte {
	if len(array) == 0 {
		array = append(array, '[')
	} else {
		array = append(array, ',')
	}
	array = fmt.Appendf(array, `{"headers":{"host":"web%d"},"body":"`, n%8)
	array = append(array, bytes.ReplaceAll(line, []byte(`"`), []byte(`\"`))...)
	return append(array, `"}`...)
}

// post sends a request, and again while the agent says that its channel is full.
func post(conn net.Conn, answers *bufio.Reader, body []byte) error {
	head := fmt.Appendf(nil, "POST / HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json; charset=UTF-8\r\nContent-Length: %d\r\n\r\n",
		conn.RemoteAddr(), len(body))
	for {
		request := net.Buffers{head, body}
		if _, err := request.WriteTo(conn); err != nil {
			return err
		}
		answer, err := http.ReadResponse(answers, nil)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, answer.Body)
		if err := errors.Join(err, answer.Body.Close()); err != nil {
			return err
		}
		switch answer.StatusCode {
		case http.StatusOK:
			return nil
		case http.StatusServiceUnavailable:
			time.Sleep(10 * time.Millisecond)
		default:
			return fmt.Errorf("the agent answered %s", answer.Status)
		}
	}
}
