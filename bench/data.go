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
	"strings"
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

// visit is what an access-log line tells of.
type visit struct {
	*rand.Rand
	n                       int
	client, method, section string
	time                    time.Time
}

func (v visit) pick(from []string) string { return from[v.IntN(len(from))] }

// shape writes the line for a visit.
type shape func(out io.Writer, v visit)

// shapes are the kinds of line. The usual one has about 220 bytes.
var shapes = map[string]shape{
	"usual": func(out io.Writer, v visit) { writeCombined(out, v, v.pick(sections)) },
	"chinese": func(out io.Writer, v visit) {
		v.section += "/" + v.pick(chinese)
		writeCombined(out, v, v.pick(chinese))
	},
	"long": func(out io.Writer, v visit) { writeCombined(out, v, strings.Repeat("session=a1b2c3d4e5f&", 490)) },
	"short": func(out io.Writer, v visit) {
		fmt.Fprintf(out, "%s - - [%s] \"%s /%.6s/%x HTTP\" %d\n", v.client[3:], v.time.Format("04:05"), v.method, v.section, v.n, statuses[v.IntN(len(statuses))])
	},
}

var chinese = []string{"商品目录", "搜索结果", "购物车", "我的账户"}

func writeCombined(out io.Writer, v visit, referrer string) {
	fmt.Fprintf(out, "%s - - [%s] \"%s /%s/%x?id=%d HTTP/1.1\" %d %d \"https://shop.example.com/%s\" \"%s\"\n",
		v.client, v.time.Format("02/Jan/2006:15:04:05 -0700"), v.method, v.section, v.Uint64(), v.n,
		statuses[v.IntN(len(statuses))], v.IntN(100_000), referrer, v.pick(browsers))
}

// write writes lines that are numbered from first. One in five, at random, is a health check.
func (s shape) write(path string, first, events int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, v := bufio.NewWriterSize(file, 1<<20), visit{Rand: rand.New(rand.NewPCG(1, uint64(first)))}
	start := time.Date(2024, 3, 5, 10, 0, 0, 0, time.UTC)
	for v.n = first; v.n < first+events; v.n++ {
		if v.method, v.section = v.pick(methods), v.pick(sections); v.IntN(5) == 0 {
			v.method, v.section = "GET", "health"
		}
		v.client, v.time = fmt.Sprintf("10.%d.%d.%d", v.IntN(256), v.IntN(256), v.IntN(256)), start.Add(time.Duration(v.n)*time.Millisecond)
		s(out, v)
	}
	return errors.Join(out.Flush(), file.Sync(), file.Close())
}
