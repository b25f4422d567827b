package jar

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
)

// The tags of the constant pool, from chapter 4 of the JVM's specification.
const (
	tagUTF8            = 1
	tagInteger         = 3
	tagFloat           = 4
	tagLong            = 5
	tagDouble          = 6
	tagClass           = 7
	tagString          = 8
	tagField           = 9
	tagMethod          = 10
	tagInterfaceMethod = 11
	tagNameAndType     = 12
	tagMethodHandle    = 15
	tagMethodType      = 16
	tagDynamic         = 17
	tagInvokeDynamic   = 18
	tagModule          = 19
	tagPackage         = 20
)

const (
	classMagic = 0xCAFEBABE
	// The major version of a class file is its Java's plus this.
	versionOffset = 44

	accessPublic   = 0x0001
	accessAbstract = 0x0400
)

var errTruncated = errors.New("it ends too soon")

// Class is what the compiler needs of a class file. Its names have dots.
type Class struct {
	Name       string
	Super      string // empty for java.lang.Object
	Interfaces []string
	Java       int // the oldest version that loads it
	Jar        *Jar

	access  uint16
	pool    []constant
	methods []method
}

// constant is an entry of the pool: text, or the indexes of others.
type constant struct {
	tag           byte
	text          string
	first, second uint16
}

type method struct {
	name, descriptor string
	access           uint16
	code             []byte
}

// cursor reads a class file. Past the end it gives zeros, and sets truncated.
type cursor struct {
	data      []byte
	truncated bool
}

func (c *cursor) bytes(n int) []byte {
	if n < 0 || n > len(c.data) {
		c.truncated = true
		c.data = nil
		return make([]byte, min(max(n, 0), 8))
	}
	p := c.data[:n]
	c.data = c.data[n:]
	return p
}

func (c *cursor) uint16() uint16 { return binary.BigEndian.Uint16(c.bytes(2)) }
func (c *cursor) uint32() uint32 { return binary.BigEndian.Uint32(c.bytes(4)) }

func parseClass(data []byte) (*Class, error) {
	in := &cursor{data: data}
	if in.uint32() != classMagic {
		return nil, errors.New("it is no class file")
	}
	in.uint16() // the minor version
	c := &Class{Java: int(in.uint16()) - versionOffset}
	if err := c.readPool(in); err != nil {
		return nil, err
	}
	c.access = in.uint16()
	c.Name = c.className(in.uint16())
	c.Super = c.className(in.uint16())
	for range in.uint16() {
		c.Interfaces = append(c.Interfaces, c.className(in.uint16()))
	}
	c.readMembers(in) // the fields
	c.methods = c.readMembers(in)
	if in.truncated {
		return nil, errTruncated
	}
	return c, nil
}

func (c *Class) readPool(in *cursor) error {
	c.pool = make([]constant, in.uint16())
	for i := 1; i < len(c.pool); i++ {
		entry := &c.pool[i]
		entry.tag = in.bytes(1)[0]
		switch entry.tag {
		case tagUTF8:
			entry.text = string(in.bytes(int(in.uint16())))
		case tagClass, tagString, tagMethodType, tagModule, tagPackage:
			entry.first = in.uint16()
		case tagField, tagMethod, tagInterfaceMethod, tagNameAndType, tagDynamic, tagInvokeDynamic:
			entry.first = in.uint16()
			entry.second = in.uint16()
		case tagMethodHandle:
			in.bytes(3)
		case tagInteger, tagFloat:
			in.bytes(4)
		case tagLong, tagDouble:
			in.bytes(8)
			i++ // These take two entries.
		default:
			if in.truncated {
				return errTruncated
			}
			return fmt.Errorf("it has a constant of the unknown kind %d", entry.tag)
		}
	}
	return nil
}

// readMembers reads the fields or the methods, which have the same layout.
func (c *Class) readMembers(in *cursor) (members []method) {
	for left := in.uint16(); left > 0 && !in.truncated; left-- {
		m := method{access: in.uint16(), name: c.text(in.uint16()), descriptor: c.text(in.uint16())}
		for attributes := in.uint16(); attributes > 0 && !in.truncated; attributes-- {
			name := c.text(in.uint16())
			body := cursor{data: in.bytes(int(in.uint32()))}
			if name == "Code" {
				body.bytes(4) // the sizes of the stack and the locals
				m.code = body.bytes(int(body.uint32()))
			}
		}
		members = append(members, m)
	}
	return members
}

func (c *Class) constant(index uint16) constant {
	if int(index) >= len(c.pool) {
		return constant{}
	}
	return c.pool[index]
}

func (c *Class) text(index uint16) string { return c.constant(index).text }

// className returns the name of a class constant, or of the elements if it is an array.
func (c *Class) className(index uint16) string {
	name := c.text(c.constant(index).first)
	if strings.HasPrefix(name, "[") {
		_, element, _ := strings.Cut(name, "L")
		name = strings.TrimSuffix(element, ";")
	}
	return strings.ReplaceAll(name, "/", ".")
}

// references returns the classes that the code uses.
func (c *Class) references() (names []string) {
	for i, entry := range c.pool {
		if entry.tag != tagClass {
			continue
		}
		if name := c.className(uint16(i)); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// mentions returns the types of its fields and methods, and of those that it uses.
// Reflection loads them even where no code does.
func (c *Class) mentions() (names []string) {
	for _, entry := range c.pool {
		isDescriptor := strings.HasPrefix(entry.text, "(") || strings.HasPrefix(entry.text, "L") || strings.HasPrefix(entry.text, "[")
		if !isDescriptor || !strings.Contains(entry.text, ";") {
			continue
		}
		for part := range strings.SplitSeq(entry.text, ";") {
			if _, name, isClass := strings.Cut(part, "L"); isClass {
				names = append(names, strings.ReplaceAll(name, "/", "."))
			}
		}
	}
	return names
}

// literals returns the strings in its code.
func (c *Class) literals() (texts []string) {
	for _, entry := range c.pool {
		if entry.tag == tagString {
			texts = append(texts, c.text(entry.first))
		}
	}
	return texts
}

// Uninstantiable says why Flume could not make an instance of the class, or returns "".
func (c *Class) Uninstantiable() string {
	switch {
	case c.access&accessAbstract != 0:
		return "it is abstract"
	case c.access&accessPublic == 0:
		return "it is not public"
	}
	for _, m := range c.methods {
		if m.name == "<init>" && m.descriptor == "()V" && m.access&accessPublic != 0 {
			return ""
		}
	}
	return "it has no public constructor without arguments"
}
