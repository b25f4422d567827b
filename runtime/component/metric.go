package component

import "sync/atomic"

// Metric is the reading of a counter or a gauge.
type Metric struct {
	Name  string `json:"name"` // in Flume's style, such as EventAcceptedCount
	Value int64  `json:"value"`
	Gauge bool   `json:"gauge,omitempty"` // The value may fall as well as rise.
}

type metric struct {
	name    string
	counter *atomic.Int64
	gauge   func() int64
}

// Counter returns the component's counter of that name, and makes it if need
// be. Look it up once, in Open.
func (e *Env) Counter(name string) *atomic.Int64 {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, m := range e.metrics {
		if m.name == name && m.counter != nil {
			return m.counter
		}
	}
	counter := new(atomic.Int64)
	e.metrics = append(e.metrics, metric{name: name, counter: counter})
	return counter
}

// Gauge publishes a value under a name, in place of any earlier one. Any
// goroutine may call read, also after the component has closed.
func (e *Env) Gauge(name string, read func() int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for i, m := range e.metrics {
		if m.name == name {
			e.metrics[i] = metric{name: name, gauge: read}
			return
		}
	}
	e.metrics = append(e.metrics, metric{name: name, gauge: read})
}

// Metrics reads every counter and gauge, in the order of their making.
func (e *Env) Metrics() []Metric {
	e.mu.Lock()
	metrics := append([]metric(nil), e.metrics...)
	e.mu.Unlock()

	readings := make([]Metric, len(metrics))
	for i, m := range metrics {
		if m.gauge != nil {
			readings[i] = Metric{m.name, m.gauge(), true}
		} else {
			readings[i] = Metric{m.name, m.counter.Load(), false}
		}
	}
	return readings
}
