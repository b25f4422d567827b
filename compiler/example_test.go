package compiler_test

import (
	"fmt"
	"log"

	"github.com/flumec/flumec/compiler"
)

func ExampleCheck() {
	file := compiler.File{Name: "edge.properties", Data: []byte(`a1.channels = buffer
a1.channels.buffer.type = memory
a1.sources = in
a1.sources.in.type = seq
a1.sources.in.channels = buffer
a1.sinks = out
a1.sinks.out.type = null
a1.sinks.out.channel = bufer
`)}
	report, err := compiler.Check([]compiler.File{file}, compiler.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range report.Diagnostics {
		fmt.Printf("line %d: %s\n", d.Start.Line, d.Fix)
	}
	// Output: line 8: did you mean "buffer"?
}
