//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/maphash"
	"io"
	"math/rand/v2"
	"os"
	"time"
)

// part is a file of input: the warm-up, or the timed events.
type part struct {
	path   string
	events int
	want   digest // of this part's output, with that of the parts before it
}

// digest sums up lines, so that output is checked without being kept.
type digest struct {
	lines, bytes int64
	ordered      uint32
	unordered    uint64 // for destinations that have partitions
}

var (
	seed       = maphash.MakeSeed()
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// add adds a line, given without its newline.
func (d *digest) add(line []byte) {
	d.lines++
	d.bytes += int64(len(line)) + 1
	d.ordered = crc32.Update(d.ordered, castagnoli, line)
	d.unordered += maphash.Bytes(seed, line)
}

// eachLine calls f with each line of r, without its newline.
func eachLine(r io.Reader, f func(line []byte)) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<20), 1<<20)
	for lines.Scan() {
		f(lines.Bytes())
	}
	return lines.Err()
}

func eachLineOf(path string, f func(line []byte)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(eachLine(file, f), file.Close())
}

var (
	methods  = []string{"GET", "GET", "GET", "POST", "PUT"}
	sections = []string{"catalog", "search", "cart", "account", "static/img", "api/v2/orders"}
	statuses = []int{200, 200, 200, 200, 200, 200, 301, 304, 404, 500}
	browsers = []string{
		"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/126.0.0.0",
		"Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) Mobile/15E148",
	}
)

// writeLog writes access-log lines of about 220 bytes, numbered from first. One
// in five, at random, is a health check.
func writeLog(path string, first, events int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, random := bufio.NewWriterSize(file, 1<<20), rand.New(rand.NewPCG(1, uint64(first)))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	start := time.Date(2024, 3, 5, 10, 0, 0, 0, time.UTC)
	for n := first; n < first+events; n++ {
		method, section := pick(methods), pick(sections)
		if random.IntN(5) == 0 {
			method, section = "GET", "health"
		}
		fmt.Fprintf(out, "10.%d.%d.%d - - [%s] \"%s /%s/%x?id=%d HTTP/1.1\" %d %d \"https://shop.example.com/%s\" \"%s\"\n",
			random.IntN(256), random.IntN(256), random.IntN(256), start.Add(time.Duration(n)*time.Millisecond).Format("02/Jan/2006:15:04:05 -0700"),
			method, section, random.Uint64(), n, statuses[random.IntN(len(statuses))], random.IntN(100_000), pick(sections), pick(browsers))
	}
	return errors.Join(out.Flush(), file.Sync(), file.Close())
}
