package hadoopconf

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/value/setting"
)

const maxIncludeDepth = 8

// element is a configuration, a property, an include or its fallback.
type element struct {
	XMLName xml.Name
	Href    string `xml:"href,attr"`

	Name      string  `xml:"name"`
	Value     *string `xml:"value"`
	Final     string  `xml:"final"`
	NameAttr  string  `xml:"name,attr"`
	ValueAttr *string `xml:"value,attr"`
	FinalAttr string  `xml:"final,attr"`

	Children []element `xml:",any"`
}

func (c *Conf) read(path string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s: includes are nested more than %d deep", path, maxIncludeDepth)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	decoder := xml.NewDecoder(bytes.NewReader(data))
	// What a client needs is ASCII, whatever the comments are written in.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) {
		rest, err := io.ReadAll(r)
		return bytes.NewReader(bytes.ToValidUTF8(rest, []byte("?"))), err
	}
	var root element
	if err := decoder.Decode(&root); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return c.apply(root, path, depth)
}

func (c *Conf) apply(e element, path string, depth int) error {
	switch e.XMLName.Local {
	case "property":
		if name, value := setting.Trim(cmp.Or(e.Name, e.NameAttr)), cmp.Or(e.Value, e.ValueAttr); value != nil && !c.final[name] {
			c.values[name], c.final[name] = *value, strings.TrimSpace(cmp.Or(e.Final, e.FinalAttr)) == "true"
		}
		return nil
	case "include":
		target := filesystem.ParseURL(e.Href)
		if target.Scheme != "" && target.Scheme != "file" {
			return fmt.Errorf("%s includes a URL of the kind %s:, and only files can be included", path, target.Scheme)
		}
		if !filepath.IsAbs(target.Path) {
			target.Path = filepath.Join(filepath.Dir(path), target.Path)
		}
		if err := c.read(target.Path, depth+1); !errors.Is(err, fs.ErrNotExist) {
			return err
		} else if len(e.Children) == 0 { // It has no fallback.
			return fmt.Errorf("%s includes a missing file: %w", path, err)
		}
	}
	for _, child := range e.Children {
		if err := c.apply(child, path, depth); err != nil {
			return err
		}
	}
	return nil
}
