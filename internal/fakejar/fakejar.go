// Package fakejar writes jars for tests that have no Java. Their classes can be
// inspected, but not run.
package fakejar

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// FlumeAPI describes the least of Flume's lib folder that the compiler asks for.
const FlumeAPI = `
org.apache.flume.channel.ChannelProcessor
org.apache.flume.Context
org.apache.flume.Event
org.apache.flume.Sink
org.apache.flume.Source
org.apache.flume.PollableSource implements=org.apache.flume.Source
org.apache.flume.interceptor.Interceptor
org.apache.flume.interceptor.Interceptor$Builder
com.google.common.base.Preconditions
org.slf4j.Logger
`

// Write writes a jar, and makes its folder. Each line of the text describes a class; see Class.
func Write(path, text string) error {
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	for line := range strings.Lines(strings.TrimSpace(text)) {
		file, err := archive.Create(slashed(strings.Fields(line)[0]) + ".class")
		if err != nil {
			return err
		}
		if _, err := file.Write(Class(line)); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, jar.Bytes(), 0o666))
}

// Class returns a class file. The line has its name, and then any of these:
//
//	abstract, java=VERSION, implements=CLASS, uses=CLASS, literal=TEXT
//	calls=CLASS.METHOD   its list form of intercept calls that
func Class(line string) []byte {
	const (
		public, abstract                              = 0x0001, 0x0400
		tagString, tagMethod, tagNameAndType          = 8, 10, 12
		opInvokeVirtual, opReturn, opLoadThis, opNull = 0xb6, 0xb0, 0x2a, 0x01
	)
	words := strings.Fields(line)
	var p pool
	var interfaces []int
	var code []byte
	access, java := public, 8
	for _, word := range words[1:] {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "abstract":
			access |= abstract
		case "java":
			java, _ = strconv.Atoi(value) // A test would notice the 0.
		case "implements":
			interfaces = append(interfaces, p.class(value))
		case "uses":
			p.class(value)
		case "literal":
			p.add(tagString, shorts(p.text(value)))
		case "calls":
			dot := strings.LastIndex(value, ".")
			signature := p.add(tagNameAndType, shorts(p.text(value[dot+1:]), p.text("(Lorg/apache/flume/Event;)Lorg/apache/flume/Event;")))
			code = append(code, opLoadThis, opNull, opInvokeVirtual)
			code = append(code, shorts(p.add(tagMethod, shorts(p.class(value[:dot]), signature)))...)
		}
	}
	code = append(code, opReturn)

	// These follow chapter 4 of the JVM's specification. A number of 32 bits is two shorts.
	body := shorts(access, p.class(words[0]), p.class("java.lang.Object"), len(interfaces))
	body = append(body, shorts(interfaces...)...)
	body = append(body, shorts(0, 2)...) // no fields, and two methods
	body = append(body, shorts(public, p.text("<init>"), p.text("()V"), 0)...)
	body = append(body, shorts(public, p.text("intercept"), p.text("(Ljava/util/List;)Ljava/util/List;"), 1)...)
	body = append(body, shorts(p.text("Code"), 0, 12+len(code), 2, 2, 0, len(code))...)
	body = append(append(body, code...), shorts(0, 0, 0)...) // no handlers or further attributes
	return append(append(shorts(0xCAFE, 0xBABE, 0, 44+java, p.count+1), p.data...), body...)
}

func slashed(class string) string { return strings.ReplaceAll(class, ".", "/") }

func shorts(numbers ...int) (data []byte) {
	for _, n := range numbers {
		data = binary.BigEndian.AppendUint16(data, uint16(n))
	}
	return data
}

// pool is the constants of a class. Its methods return the index of a new one.
type pool struct {
	data  []byte
	count int
}

func (p *pool) add(tag byte, content []byte) int {
	p.data = append(append(p.data, tag), content...)
	p.count++
	return p.count
}

func (p *pool) text(s string) int {
	const tagUTF8 = 1
	return p.add(tagUTF8, append(shorts(len(s)), s...))
}

func (p *pool) class(name string) int {
	const tagClass = 7
	return p.add(tagClass, shorts(p.text(slashed(name))))
}
