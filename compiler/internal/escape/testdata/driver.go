package main

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/value/zone"
)

// main answers the requests that Oracle.java does, from the generated templates.
// Expanders are kept, so that a stale cache shows.
func main() {
	out := bufio.NewWriter(os.Stdout)
	defer out.Flush()
	expanders := map[[4]string]*escape.Expander{}
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		f := strings.Split(in.Text(), "\t")
		key := [4]string(f)
		if expanders[key] == nil {
			loc, err := zone.Load(f[1])
			if err != nil {
				panic(err)
			}
			unit, _ := time.ParseDuration(f[2])
			value, _ := strconv.Atoi(f[3])
			expanders[key] = templates[f[0]].Bind(escape.Options{Zone: loc, RoundUnit: unit, RoundValue: value})
		}
		var e event.Event
		for _, header := range f[4:] {
			name, value, _ := strings.Cut(header, "=")
			e.Headers = append(e.Headers, event.Header{Name: name, Value: []byte(value)})
		}
		text, err := expanders[key].Append(nil, &e)
		if err != nil {
			text = []byte("error")
		}
		fmt.Fprintf(out, "%s\n", text)
	}
}
