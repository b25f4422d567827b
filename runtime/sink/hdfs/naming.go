package hdfs

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/value/zone"
)

// naming expands hdfs.path and hdfs.filePrefix. What they give for an event, with a
// slash between them, is the key of its bucket.
type naming struct {
	config       *Config
	path, prefix *escape.Expander
	root         filesystem.URL // the path up to its first escape
	constant     bool           // There is only ever one bucket.

	// The last expansion. The memory is used again for the next.
	key          []byte
	folderLength int
}

func newNaming(c *Config, log *slog.Logger) (*naming, error) {
	options := escape.Options{UseLocalClock: c.UseLocalTimeStamp, SafePath: true, RoundValue: c.RoundValue}
	if c.TimeZone != "" {
		options.Zone = zone.LoadOrGMT(c.TimeZone, log)
	}
	if c.Round {
		options.RoundUnit = parseRoundUnit(c.RoundUnit)
	}
	root := filesystem.ParseURL(c.Path.Prefix)
	// The x stands for whatever the first escape gives.
	if !c.Path.IsConstant() && filesystem.ParseURL(c.Path.Prefix+"x").Authority != root.Authority {
		return nil, errors.New("hdfs.path has an escape in its server's name")
	}
	return &naming{
		config:   c,
		path:     c.Path.Bind(options),
		prefix:   c.FilePrefix.Bind(options),
		root:     root,
		constant: c.Path.IsConstant() && c.FilePrefix.IsConstant(),
	}, nil
}

// parseRoundUnit returns 0, which turns rounding off, for a word that Flume does not know.
func parseRoundUnit(word string) time.Duration {
	switch strings.ToLower(word) {
	case "second":
		return time.Second
	case "minute":
		return time.Minute
	case "hour":
		return time.Hour
	}
	return 0
}

// expand returns an event's key, which is valid until the next call.
func (n *naming) expand(e *event.Event, now time.Time) ([]byte, error) {
	key, err := n.path.AppendAt(n.key[:0], e, now)
	if err != nil {
		return nil, err
	}
	if len(key) == 0 || key[len(key)-1] != '/' {
		key = append(key, '/')
	}
	n.folderLength = len(key)
	n.key, err = n.prefix.AppendAt(key, e, now)
	return n.key, err
}

// stems are the paths of a bucket's files up to the dot before their number.
type stems struct{ inUse, finished string }

// lastStems returns those of the last expansion, unless that leads where the file does not allow.
func (n *naming) lastStems() (stems, error) {
	folder := filesystem.ParseURL(string(n.key[:n.folderLength]))
	prefix := string(n.key[n.folderLength:])
	inUsePrefix := n.config.InUsePrefix

	// The expanders have judged each part, but not what the parts make together.
	otherServer := folder.Scheme != n.root.Scheme || folder.Authority != n.root.Authority
	climbsByHeader := climbs(inUsePrefix+prefix) && !climbs(inUsePrefix+n.config.FilePrefix.Prefix)
	if otherServer || climbsByHeader {
		return stems{}, fmt.Errorf("%w: a header leads to %.200q", escape.ErrUnsafePath, n.key)
	}
	return stems{inUse: folder.Path + inUsePrefix + prefix, finished: folder.Path + prefix}, nil
}

// climbs reports whether the start of a name leads to a parent folder.
func climbs(prefix string) bool {
	return strings.Contains("/"+strings.ReplaceAll(prefix, `\`, "/"), "/../")
}
