package avrobody

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/internal/wire/avroschema"
	"github.com/flumec/flumec/runtime/serializer"
)

const fetchTimeout = 30 * time.Second

// fetch reads a schema. A fault at a URL that the operator wrote is an outage. At
// one that a sender chose under a folder, only failing to get an answer is.
func (f *format) fetch(location string) (*avroschema.Schema, error) {
	configured := location == f.config.SchemaURL || slices.Contains(f.config.SchemaLocations, location)
	if !configured && !slices.ContainsFunc(f.config.SchemaLocations, func(folder string) bool { return under(folder, location) }) {
		return nil, fmt.Errorf("flume.avro.schema.url names %.200q, which the serializer's schemaLocations does not allow", location)
	}
	u, err := url.Parse(location)
	if err != nil {
		return nil, fmt.Errorf("a schema is %w, since its URL is malformed", serializer.ErrUnavailable)
	}
	text, err := f.read(u)
	answered := err == nil || errors.Is(err, fs.ErrNotExist)
	var schema *avroschema.Schema
	if err == nil {
		schema, err = avroschema.Parse(text)
	}
	switch {
	case err == nil:
		return schema, nil
	case answered && !configured:
		return nil, fmt.Errorf("the schema at %s: %w", u.Redacted(), err)
	}
	return nil, fmt.Errorf("the schema at %s is %w: %w", u.Redacted(), serializer.ErrUnavailable, err)
}

// under reports whether location is a plain name below folder.
func under(folder, location string) bool {
	name, ok := strings.CutPrefix(location, folder)
	return ok && strings.HasSuffix(folder, "/") && len(name) < 256 && !strings.Contains(name, "..") &&
		!slices.Contains(strings.Split(name, "/"), "") &&
		strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_./") == ""
}

func (f *format) read(u *url.URL) ([]byte, error) {
	var body io.ReadCloser
	switch u.Scheme {
	case "hdfs":
		return f.readHDFS("hdfs://" + u.Host + u.Path)
	case "file":
		file, err := os.Open(u.Opaque + u.Path)
		if err != nil {
			return nil, err
		}
		body = file
	case "http", "https":
		response, err := (&http.Client{Timeout: fetchTimeout}).Get(u.String())
		if err != nil {
			return nil, err
		}
		if body = response.Body; response.StatusCode != http.StatusOK {
			_ = body.Close()
			if response.StatusCode == http.StatusNotFound {
				return nil, fs.ErrNotExist
			}
			return nil, errors.New(response.Status)
		}
	default:
		return nil, errors.New("its scheme must be hdfs, file, http or https")
	}
	defer body.Close() //nolint:errcheck // It was only read.
	return io.ReadAll(io.LimitReader(body, avroschema.MaxSize+1))
}
