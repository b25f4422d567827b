//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/segmentio/kafka-go"
)

// inlet is the way by which a trickle reaches an agent.
type inlet interface {
	// send passes on whole lines, with one write or request.
	send(ctx context.Context, lines []byte) error
	io.Closer
}

// logs appends to files in the folder "in", to each in turn.
type logs struct {
	files []*os.File
	sends int
}

func openLogs(n int) func(context.Context, *trial) (inlet, error) {
	return func(_ context.Context, t *trial) (inlet, error) {
		l := &logs{}
		for i := range n {
			file, err := os.Create(filepath.Join(t.dir, "in", fmt.Sprintf("app%d.log", i)))
			if err != nil {
				return nil, errors.Join(err, l.Close())
			}
			l.files = append(l.files, file)
		}
		return l, nil
	}
}

func (l *logs) send(_ context.Context, lines []byte) error {
	_, err := l.files[l.sends%len(l.files)].Write(lines)
	l.sends++
	return err
}

func (l *logs) Close() (err error) {
	for _, file := range l.files {
		err = errors.Join(err, file.Close())
	}
	return err
}

// makeNoise appends lines to a file beside the logs, whose name the agent's pattern does not match.
func makeNoise(ctx context.Context, t *trial, perSecond int) error {
	file, err := os.Create(filepath.Join(t.dir, "in", "busy.txt"))
	if err != nil {
		return err
	}
	err = atRate(ctx, perSecond, func(int) (int, error) {
		_, err := fmt.Fprintln(file, padding)
		return 1, err
	})
	return errors.Join(err, file.Close())
}

// syslogSender has one connection.
type syslogSender struct{ net.Conn }

func openSyslog(ctx context.Context, t *trial) (inlet, error) {
	conn, err := t.connect(ctx)
	if err != nil {
		return nil, err
	}
	return syslogSender{conn}, nil
}

func (s syslogSender) send(_ context.Context, lines []byte) error {
	stamp := time.Now().UTC().Format(time.Stamp)
	var messages []byte
	for line := range bytes.Lines(lines) {
		messages = fmt.Appendf(messages, "<134>%s web %s", stamp, line)
	}
	_, err := s.Write(messages)
	return err
}

// producer sends to each partition of the trial's topic in turn.
type producer struct {
	client *kafka.Client
	topic  string
	sends  int
}

func openTopic(_ context.Context, t *trial) (inlet, error) {
	client, topic := t.kafka()
	return &producer{client: client, topic: topic}, nil
}

func (p *producer) send(ctx context.Context, lines []byte) error {
	var records []kafka.Record
	for line := range bytes.Lines(lines) {
		records = append(records, kafka.Record{Value: kafka.NewBytes(line[:len(line)-1])})
	}
	p.sends++
	answer, err := p.client.Produce(ctx, &kafka.ProduceRequest{
		Topic: p.topic, Partition: p.sends % kafkaPartitions, RequiredAcks: kafka.RequireOne, Records: kafka.NewRecordReader(records...),
	})
	if err != nil {
		return err
	}
	return answer.Error
}

// Close does nothing, since all clients share their connections.
func (*producer) Close() error { return nil }
