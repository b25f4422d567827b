package jar

import (
	"encoding/binary"
	"slices"
	"strings"
)

const (
	listForm   = "(Ljava/util/List;)Ljava/util/List;"
	singleForm = "(Lorg/apache/flume/Event;)Lorg/apache/flume/Event;"
)

// The opcodes that matter here, from chapter 6 of the JVM's specification.
const (
	opGetField        = 0xb4
	opInvokeVirtual   = 0xb6
	opInvokeInterface = 0xb9
)

// listMethods are all that a loop over a list needs, by their names.
var listMethods = []string{"<init>", "iterator", "hasNext", "next", "remove", "add", "set", "get", "size", "isEmpty", "clear"}

// onlyLoops reports whether the class is an interceptor whose list form does nothing to
// events but call the single form. Lists of one then give the same result as a long one.
// It says no to all that it does not recognise.
func (c *Class) onlyLoops() bool {
	i := slices.IndexFunc(c.methods, func(m method) bool { return m.name == "intercept" && m.descriptor == listForm })
	if i < 0 {
		return false
	}
	callsSingleForm := false
	for code := c.methods[i].code; len(code) > 0; {
		op := code[0]
		length := plainLength(op)
		if length == 0 || length > len(code) {
			return false
		}
		if op >= opInvokeVirtual && op <= opInvokeInterface {
			owner, name, descriptor := c.methodAt(binary.BigEndian.Uint16(code[1:]))
			isSingleForm := name == "intercept" && descriptor == singleForm
			if !isSingleForm && !isListMethod(owner, name) {
				return false
			}
			callsSingleForm = callsSingleForm || isSingleForm
		}
		code = code[length:]
	}
	return callsSingleForm
}

func (c *Class) methodAt(index uint16) (owner, name, descriptor string) {
	reference := c.constant(index)
	nameAndType := c.constant(reference.second)
	return c.className(reference.first), c.text(nameAndType.first), c.text(nameAndType.second)
}

func isListMethod(owner, name string) bool {
	switch owner {
	case "java.util.List", "java.util.ArrayList", "java.util.LinkedList", "java.util.Iterator":
		return slices.Contains(listMethods, name)
	case "com.google.common.collect.Lists":
		return strings.HasPrefix(name, "new")
	}
	return false
}

// plainLength returns the length of an instruction that a plain loop may have, and 0 for any other.
func plainLength(op byte) int {
	switch {
	case op <= 0x08: // constants: null, and small numbers
		return 1
	case op == 0x10, op == 0x15, op == 0x19, op == 0x36, op == 0x3a: // a byte; load and store a number or a reference
		return 2
	case op >= 0x1a && op <= 0x1d, op >= 0x2a && op <= 0x2d, op >= 0x3b && op <= 0x3e, op >= 0x4b && op <= 0x4e: // the same, short forms
		return 1
	case op == 0x57, op == 0x59, op == 0xb0: // pop, dup, return
		return 1
	case op == 0x11, op == 0x84: // a short; increment
		return 3
	case op >= 0x99 && op <= 0xa7, op == 0xc6, op == 0xc7: // branches
		return 3
	case op == opGetField, op >= opInvokeVirtual && op < opInvokeInterface, op == 0xbb, op == 0xc0: // with new and cast
		return 3
	case op == opInvokeInterface:
		return 5
	}
	return 0
}
