// Package jar reads the class files in users' jars. It needs no Java, and runs nothing.
package jar

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
)

// maxClassSize is far above that of real classes.
const maxClassSize = 32 << 20

// Jar is one entry of a class path.
type Jar struct {
	Path string
	// IsFolder is set if Path is a folder, which stands for the class files beneath it.
	IsFolder bool
	// OptionalWith, if set, names a group of jars that is carried only if a class in one is used.
	OptionalWith string

	archive *zip.Reader
	packed  []byte // the jar that was made of a folder
}

// ClassPath is jars in order, of which the first with a class supplies it. It reads
// them when it is first asked for a class, and is safe for concurrent use.
type ClassPath struct {
	jars []*Jar

	index   func() error
	entries map[string]entry // by class

	mu      sync.Mutex
	classes map[string]*Class
}

type entry struct {
	jar  *Jar
	file *zip.File
}

// NewClassPath returns a class path of jars that are yet to be opened.
func NewClassPath(jars []*Jar) *ClassPath {
	p := &ClassPath{jars: jars, entries: map[string]entry{}, classes: map[string]*Class{}}
	p.index = sync.OnceValue(p.readAll)
	return p
}

func (p *ClassPath) readAll() error {
	for _, j := range p.jars {
		if err := p.read(j); err != nil {
			return fmt.Errorf("cannot read the jar %s: %w", j.Path, err)
		}
	}
	return nil
}

// open leaves the file open, for as long as the class path is in use.
func (j *Jar) open() (err error) {
	if j.IsFolder {
		j.packed, err = packFolder(j.Path)
		if err == nil {
			j.archive, err = zip.NewReader(bytes.NewReader(j.packed), int64(len(j.packed)))
		}
		return err
	}
	archive, err := zip.OpenReader(j.Path)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // Nothing is unpacked by those names.
		return err
	}
	j.archive = &archive.Reader
	return nil
}

// Describe writes what changes with the jar's content. Of a file, that is its own checksums,
// since to read all of it would take longer than a check.
func (j *Jar) Describe(w io.Writer) error {
	if j.IsFolder {
		packed, err := packFolder(j.Path)
		fmt.Fprintf(w, "%x\n", sha256.Sum256(packed))
		return err
	}
	archive, err := zip.OpenReader(j.Path)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	for _, f := range archive.File {
		fmt.Fprintf(w, "%q %x %d %d\n", f.Name, f.CRC32, f.UncompressedSize64, f.CompressedSize64)
	}
	return archive.Close()
}

func (p *ClassPath) read(j *Jar) error {
	if err := j.open(); err != nil {
		return err
	}
	for _, file := range j.archive.File {
		name, isClass := classOf(file)
		if _, taken := p.entries[name]; isClass && !taken {
			p.entries[name] = entry{j, file}
		}
	}
	return nil
}

func classOf(file *zip.File) (name string, isClass bool) {
	name, isClass = strings.CutSuffix(file.Name, ".class")
	return strings.ReplaceAll(name, "/", "."), isClass && !strings.HasPrefix(name, "META-INF/")
}

// Err returns the reason that the jars cannot be read, if there is one.
func (p *ClassPath) Err() error { return p.index() }

// Has reports whether a jar has a class. The class path may be nil.
func (p *ClassPath) Has(name string) bool {
	return p != nil && p.index() == nil && p.entries[name].jar != nil
}

// Find returns a class, or nil if no jar has it.
func (p *ClassPath) Find(name string) (*Class, error) {
	if err := p.index(); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	found := p.entries[name]
	if class := p.classes[name]; class != nil || found.jar == nil {
		return class, nil
	}
	class, err := found.parse()
	if err != nil {
		return nil, fmt.Errorf("cannot read %s in %s: %w", found.file.Name, found.jar.Path, err)
	}
	p.classes[name] = class
	return class, nil
}

func (e entry) parse() (*Class, error) {
	if e.file.UncompressedSize64 > maxClassSize {
		return nil, fmt.Errorf("it has more than %d MB", maxClassSize>>20)
	}
	file, err := e.file.Open()
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(file) // Package zip holds it to the stated size.
	if err != nil {
		return nil, err
	}
	class, err := parseClass(data)
	if err != nil {
		return nil, err
	}
	class.Jar = e.jar
	return class, nil
}

// Similar returns the classes that a name which no jar has may be a slip for: those
// of its package, and those of its simple name.
func (p *ClassPath) Similar(name string) (names []string) {
	dot := strings.LastIndex(name, ".")
	for other := range p.entries {
		otherDot := strings.LastIndex(other, ".")
		if other[:otherDot+1] == name[:dot+1] || other[otherDot+1:] == name[dot+1:] {
			names = append(names, other)
		}
	}
	slices.Sort(names)
	return names
}

// isPlatform reports whether a class is likely to come with Java, since no Java is there to ask.
func isPlatform(name string) bool {
	hasPrefix := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	if hasPrefix("javax.servlet.", "javax.jms.", "javax.mail.", "javax.persistence.", "javax.ws.", "javax.websocket.", "com.sun.jna.", "com.sun.jersey.") {
		return false
	}
	return hasPrefix("java.", "javax.", "jdk.", "sun.", "com.sun.", "org.w3c.", "org.xml.sax.", "org.ietf.", "org.omg.")
}
