package main

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/datetime"
	"github.com/flumec/flumec/runtime/value/zone"
)

// compiled is an element of patterns, which is generated.
type compiled struct {
	format datetime.Formatter
	parse  datetime.Parser
}

// main answers the requests that Oracle.java does, and "explain" and "allocs" as kinds of parse.
func main() {
	out := bufio.NewWriter(os.Stdout)
	defer out.Flush()
	zones := map[string]*time.Location{}
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		f := strings.Split(in.Text(), "\t")
		if zones[f[3]] == nil {
			loc, err := zone.Load(f[3])
			if err != nil {
				panic(err)
			}
			zones[f[3]] = loc
		}
		time.Local = zones[f[3]]
		fmt.Fprintln(out, answer(f[0], patterns[f[1]+"\t"+f[2]], f[4]))
	}
}

func answer(verb string, p compiled, value string) string {
	if verb == "format" {
		millis, _ := strconv.ParseInt(value, 10, 64)
		return string(p.format(nil, time.UnixMilli(millis)))
	}
	text := []byte(value)
	millis, err := p.parse(text)
	switch {
	case err != nil && verb == "explain":
		return err.Error()
	case err != nil:
		return "error"
	case verb == "allocs":
		return fmt.Sprint(testing.AllocsPerRun(10, func() {
			millis, _ = p.parse(text)
			text = p.format(text[:0], time.UnixMilli(millis))
		}))
	}
	return strconv.FormatInt(millis, 10)
}
