package solr

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/value/morphline"
)

// The fields that tell loadSolr to do something other than add the record.
const (
	orderPrefix   = "_loadSolr_"
	deleteByID    = orderPrefix + "deleteById"
	deleteByQuery = orderPrefix + "deleteByQuery"
)

// maxEventText bounds the updates that one event makes for one collection.
const maxEventText = 256 << 20

var errEventText = fmt.Errorf("the documents of one event are larger than %d MB", maxEventText>>20)

// Locator is a morphline's solrLocator. It has either a URL, or ZooKeeper and Collection.
type Locator struct {
	URL        string // of a core or a collection, with no slash at its end
	ZooKeeper  string // host:port,host:port/root
	Collection string
	BatchSize  int // the most documents in a request
}

// Load is the command loadSolr.
type Load struct {
	sink       *solrSink
	collection *collection
	orders     []string
}

// NewLoad returns the command for a host that New made. Orders are the fields,
// such as _loadSolr_deleteById, that the morphline names. Any other came from an
// event's text, and is not obeyed.
func NewLoad(host morphline.Host, at Locator, orders ...string) *Load {
	s := host.(*solrSink)
	return &Load{s, s.collection(at), orders}
}

// Apply runs the command.
func (l *Load) Apply(r *morphline.Record) bool {
	c, deletes := l.collection, false
	for _, f := range r.Fields {
		if !strings.HasPrefix(f.Name, orderPrefix) {
			continue
		}
		if deletes = true; !slices.Contains(l.orders, f.Name) {
			return r.Raise(fmt.Errorf("loadSolr does not obey the field %.80q", f.Name))
		}
	}
	var err error
	if deletes {
		err = errors.Join(l.remove(r, deleteByID, "id"), l.remove(r, deleteByQuery, "query"))
	} else {
		err = c.add(l.sink.running, l.appendDocument(c.text, r))
	}
	if err != nil {
		return r.Raise(err)
	}
	return !r.Raised()
}

func (l *Load) remove(r *morphline.Record, field, by string) error {
	for _, f := range r.Fields {
		if f.Name != field {
			continue
		}
		text := appendString(fmt.Appendf(l.collection.text, `,"delete":{%q:`, by), r.Text(f.Value))
		if err := l.collection.add(l.sink.running, append(text, '}')); err != nil {
			return err
		}
	}
	return nil
}

// appendDocument repeats a name for each of its values, which Solr allows. It
// never writes an object, which Solr would take for an atomic update or a child.
func (l *Load) appendDocument(dst []byte, r *morphline.Record) []byte {
	start := len(dst)
	dst = append(dst, `,"add":{"doc":{`...)
	for i, f := range r.Fields {
		if len(dst)-start > maxEventText {
			break // It will be refused.
		} else if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(appendString(dst, []byte(f.Name)), ':')
		switch {
		case f.Kind == morphline.Scalar && !bytes.HasSuffix(f.Data, []byte("Infinity")):
			dst = append(dst, f.Data...)
		case f.Kind == morphline.Bytes && l.collection.schema.kind(f.Name) == binary:
			dst = append(base64.StdEncoding.AppendEncode(append(dst, '"'), f.Data), '"')
		default:
			dst = appendString(dst, r.Text(f.Value))
		}
	}
	return append(dst, "}}"...)
}

func appendString(dst, text []byte) []byte {
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
	}
	return morphline.AppendQuoted(dst, text)
}

// Sanitize is the command sanitizeUnknownSolrFields.
type Sanitize struct {
	collection *collection
	prefix     string
}

// NewSanitize returns the command for a host that New made. It puts a prefix
// before the names that the schema lacks or, with none, removes those fields.
func NewSanitize(host morphline.Host, at Locator, prefix string) *Sanitize {
	c := host.(*solrSink).collection(at)
	c.needsSchema = true
	return &Sanitize{c, prefix}
}

// Apply runs the command.
func (s *Sanitize) Apply(r *morphline.Record) bool {
	kept := r.Fields[:0]
	for _, f := range r.Fields {
		if s.collection.schema.kind(f.Name) == unknown && f.Name != deleteByID && f.Name != deleteByQuery {
			if s.prefix == "" {
				continue
			}
			f.Name = s.prefix + f.Name
		}
		kept = append(kept, f)
	}
	r.Fields = kept
	return true
}
