package hdfs

import (
	"container/list"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/feature/codec"
	"github.com/flumec/flumec/runtime/internal/budget/descriptors"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/internal/store/inuse"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/value/setting"
	"github.com/flumec/flumec/runtime/value/zone"
)

type writer struct {
	config Config
	env    sink.Env
	layout Layout
	frame  codec.Format // of layout.Codec, or empty
	suffix string

	root         filesystem.URL
	fs           filesystem.FS
	path, prefix *escape.Expander
	constant     bool // There is only ever one bucket.
	journal      *inuse.Journal
	files        *inuse.Files
	finisher     *finisher

	descriptors *descriptors.Account // one for each bucket

	buckets map[string]*bucket
	recent  list.List // of buckets, the last used first
	key     []byte
	floor   int64     // the highest number that a forgotten bucket gave a file
	due     time.Time // Nothing is due before it.

	touched []*bucket // by the open transaction
	unsent  int       // bytes of bodies
	// handedOver counts the pieces of all buckets that other cores have.
	handedOver atomic.Int64

	opened, failed *atomic.Int64
	open           atomic.Int64
}

// New returns an hdfs sink.
func New(c Config) sink.Sink { return &writer{config: c, buckets: map[string]*bucket{}} }

func (w *writer) BatchSize() int { return w.config.BatchSize }

func (w *writer) Open(env sink.Env) error {
	c := &w.config
	w.env, w.layout = env, c.FileType.Layout()
	if w.layout.Codec != nil {
		w.frame = w.layout.Codec.Format()
	}
	if w.suffix = c.FileSuffix; w.suffix == "" {
		w.suffix = w.layout.Extension
	}
	if c.EmptyInUseSuffix {
		c.InUseSuffix = ""
	}
	c.CallTimeout = w.timeout()
	if err := w.bindEscapes(env.Log); err != nil {
		return err
	}
	var err error
	w.fs, err = c.FileSystem.Open(env, w.root, c.CallTimeout)
	if err != nil {
		return err
	}
	w.lendReader()
	journal, leftovers, err := inuse.Open(env)
	if err != nil {
		w.fs.Close()
		return err
	}
	w.journal = journal
	w.files = inuse.NewFiles(journal)
	w.opened, w.failed = env.Counter("ConnectionCreatedCount"), env.Counter("ConnectionFailedCount")
	env.Gauge("OpenFileCount", w.open.Load)
	w.finisher = newFinisher(env.Env, w.fs, w.journal)
	w.descriptors = descriptors.Process().Join(cap(w.finisher.closing) + cap(w.finisher.repairs))
	for _, e := range leftovers {
		w.finisher.salvage(e)
	}
	return nil
}

func (w *writer) timeout() time.Duration {
	if w.config.CallTimeout <= 0 {
		return setting.Longest
	}
	return w.config.CallTimeout
}

func (w *writer) bindEscapes(log *slog.Logger) error {
	c := &w.config
	options := escape.Options{UseLocalClock: c.UseLocalTimeStamp, SafePath: true, RoundValue: c.RoundValue}
	if c.TimeZone != "" {
		options.Zone = zone.LoadOrGMT(c.TimeZone, log)
	}
	if c.Round {
		options.RoundUnit = map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour}[strings.ToLower(c.RoundUnit)]
	}
	w.root = filesystem.ParseURL(c.Path.Prefix)
	if !c.Path.IsConstant() && filesystem.ParseURL(c.Path.Prefix+"x").Authority != w.root.Authority {
		return errors.New("hdfs.path has an escape in its server's name")
	}
	w.path, w.prefix = c.Path.Bind(options), c.FilePrefix.Bind(options)
	w.constant = c.Path.IsConstant() && c.FilePrefix.IsConstant()
	return nil
}

// lendReader lets a serializer read schemas as the user who writes.
func (w *writer) lendReader() {
	fetcher, fetches := w.layout.Serializer.(serializer.Fetcher)
	reader, reads := w.fs.(interface {
		ReadFile(ctx context.Context, url string) ([]byte, error)
	})
	if fetches && reads {
		fetcher.FetchWith(func(url string) ([]byte, error) { return reader.ReadFile(context.Background(), url) })
	}
}

func (w *writer) NextTick() time.Time { return w.due }

func (w *writer) Tick(ctx context.Context, now time.Time) error {
	w.due = time.Time{}
	for _, b := range w.buckets {
		if due := b.due(); !due.IsZero() && !due.After(now) {
			w.forget(ctx, b)
		} else {
			w.schedule(due)
		}
	}
	return nil
}

func (w *writer) schedule(due time.Time) {
	if !due.IsZero() && (w.due.IsZero() || due.Before(w.due)) {
		w.due = due
	}
}

// forget ends a bucket, whose events have all been flushed or have failed.
func (w *writer) forget(ctx context.Context, b *bucket) {
	b.end(ctx)
	w.descriptors.Release()
	delete(w.buckets, b.key)
	w.recent.Remove(b.place)
	w.floor, b.place = max(w.floor, b.number), nil
}

func (w *writer) Close(ctx context.Context) error {
	for _, b := range w.buckets {
		w.forget(ctx, b)
	}
	err := w.finisher.stop(ctx)
	w.descriptors.Leave()
	w.fs.Close()
	return errors.Join(err, w.journal.Close())
}

// Sync implements sink.Syncer. Files in HDFS need nothing: a flush has put them on other hosts.
func (w *writer) Sync() error { return w.files.Sync() }
