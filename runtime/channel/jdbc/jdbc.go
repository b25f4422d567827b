package jdbc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/channel/file"
	"github.com/flumec/flumec/runtime/channel/jdbc/derby"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/journal"
)

// maxTransaction stands for Flume's transactions of any size.
const maxTransaction = 100_000

type jdbcChannel struct {
	*journal.Journal
	config Config
	name   string
	derby  string // the folder of Flume's database, if it has one
}

// New returns a jdbc channel.
func New(c Config) channel.Channel { return &jdbcChannel{Journal: newJournal(c), config: c} }

func newJournal(c Config) *journal.Journal {
	capacity := cmp.Or(max(c.MaximumCapacity, 0), math.MaxInt32)
	return file.New(file.Config{Capacity: capacity, TransactionCapacity: min(capacity, maxTransaction), Storage: c.Storage}).(*journal.Journal)
}

// SetName implements channel.Named.
func (j *jdbcChannel) SetName(name string) { j.name = name }

// Locate implements channel.OnDisk.
func (j *jdbcChannel) Locate(properties component.Properties) (err error) {
	c := j.config
	if c.Home == "" {
		if c.Home, err = properties.Home(); err != nil {
			return fmt.Errorf("set sysprop.user.home: %w", err)
		}
	}
	base := filepath.Join(c.Home, ".flume", "jdbc-channel")
	if j.derby = filepath.Join(base, "db"); c.URL != "" {
		if j.derby, err = derby.Folder(c.URL, c.Storage.KeyProvider != nil); err != nil {
			return err
		}
		if j.derby != "" && !filepath.IsAbs(j.derby) {
			j.derby = filepath.Join(cmp.Or(c.DerbyHome, properties["derby.system.home"]), j.derby)
		}
	}

	// With dots escaped too, no name leads out of the folder.
	own := filepath.Join(base, "flumec", strings.ReplaceAll(url.QueryEscape(j.name), ".", "%2E"))
	c.Storage.CheckpointDir = cmp.Or(c.Storage.CheckpointDir, filepath.Join(own, "checkpoint"))
	if len(c.Storage.DataDirs) == 0 {
		c.Storage.DataDirs = []string{filepath.Join(own, "data")}
	}
	j.Journal = newJournal(c)
	return j.Journal.Locate(properties)
}

// Open implements channel.Channel.
func (j *jdbcChannel) Open(env channel.Env) error {
	if err := j.refuseBacklog(); err != nil {
		return err
	}
	return j.Journal.Open(env)
}

// Check implements component.Checker.
func (j *jdbcChannel) Check(ctx context.Context, env *component.Env) error {
	return errors.Join(j.refuseBacklog(), j.Journal.Check(ctx, env))
}

// refuseBacklog fails beside any Derby database, since only Derby can tell an empty one.
func (j *jdbcChannel) refuseBacklog() error {
	if j.derby == "" {
		return nil
	}
	switch _, err := os.Stat(filepath.Join(j.derby, "service.properties")); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("cannot look for Flume's Derby database: %w", err)
	}
	return fmt.Errorf("%s is Flume's Derby database, and any events in it would be stranded; "+
		"run Flume without its sources until the channel is empty, then move that folder away", j.derby)
}
