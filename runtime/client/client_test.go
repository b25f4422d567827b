package client_test

import (
	"context"
	"errors"
	"log"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/client"
	"github.com/flumec/flumec/runtime/internal/net/intake/intaketest"
	"github.com/flumec/flumec/runtime/source/avrosource"
)

func Example() {
	c, err := client.New(client.Config{Hosts: []string{"127.0.0.1:4545", "127.0.0.1:4546"}, Strategy: client.RoundRobin})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	err = c.Append(context.Background(), client.Event{Headers: map[string]string{"app": "shop"}, Body: []byte("sold out")})
	if err != nil {
		log.Print(err)
	}
}

// start returns a client and its two hosts, whose channels hold so many events.
func start(t *testing.T, config client.Config, capacity int) (c *client.Client, hosts [2]*agenttest.Flow) {
	for i := range hosts {
		source := avrosource.New(avrosource.Config{Bind: "127.0.0.1"})
		hosts[i] = (&agenttest.Flow{Source: source, Channel: intaketest.SmallChannel(capacity)}).Start(t)
		config.Hosts = append(config.Hosts, intaketest.Addresses(hosts[i])...)
	}
	c, err := client.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c, hosts
}

func events(n int) (all []client.Event) {
	for i := range n {
		all = append(all, client.Event{Body: []byte(strconv.Itoa(i))})
	}
	return all
}

func TestFailoverStaysUntilAHostFails(t *testing.T) {
	c, hosts := start(t, client.Config{BatchSize: 1}, 3)
	hosts[0].SetDown(true)
	hosts[1].SetDown(true)
	if sent, err := c.AppendBatch(t.Context(), events(8)); sent != 6 || !errors.Is(err, client.ErrRefused) {
		t.Errorf("sent %d, %v; want 6 and a refusal", sent, err)
	}
	hosts[1].SetDown(false)
	if got := agenttest.Bodies(hosts[1].Take(3)); !slices.Equal(got, []string{"3", "4", "5"}) {
		t.Errorf("the second host has %v", got)
	}
	hosts[1].Drained()
	if err := c.Append(t.Context(), client.Event{}); err != nil {
		t.Errorf("the client did not recover: %v", err)
	}
}

func TestAHostThatFailedRests(t *testing.T) {
	for backoff, want := range map[time.Duration]int64{0: 5, time.Minute: 1} {
		c, hosts := start(t, client.Config{BatchSize: 1, Strategy: client.RoundRobin, MaxBackoff: backoff}, 10)
		hosts[0].SetDown(true)
		if _, err := c.AppendBatch(t.Context(), events(20)); err != nil {
			t.Fatal(err)
		}
		hosts[1].Drained()
		if _, err := c.AppendBatch(t.Context(), events(5)); err != nil || hosts[0].Metric("r1", "ChannelWriteFail") != want {
			t.Errorf("backoff %v: %v, and the full host was asked %d times, want %d", backoff, err, hosts[0].Metric("r1", "ChannelWriteFail"), want)
		}
	}
}

func TestRandomFromManyGoroutines(t *testing.T) {
	c, hosts := start(t, client.Config{Strategy: client.Random}, 100)
	var senders sync.WaitGroup
	for _, e := range events(100) {
		senders.Go(func() {
			if err := c.Append(t.Context(), e); err != nil {
				t.Error(err)
			}
		})
	}
	senders.Wait()
	c.Close()
	hosts[0].Stop()
	hosts[1].Stop()
	if a, b := hosts[0].Count(), hosts[1].Count(); a == 0 || b == 0 || a+b != 100 {
		t.Errorf("the hosts have %d and %d", a, b)
	}
	if err := c.Append(t.Context(), client.Event{}); !errors.Is(err, client.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestBadConfigs(t *testing.T) {
	host := []string{"127.0.0.1:1"}
	for _, c := range []client.Config{
		{}, {Hosts: []string{"localhost"}}, {Hosts: []string{"localhost:70000"}},
		{Hosts: host, BatchSize: -1}, {Hosts: host, Deflate: 6, Protocol: client.ThriftBinary},
	} {
		if _, err := client.New(c); err == nil {
			t.Errorf("%+v was accepted", c)
		}
	}
}
