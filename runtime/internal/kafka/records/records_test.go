package records

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/segmentio/kafka-go/compress"
	"github.com/segmentio/kafka-go/protocol"
)

func pack(t testing.TB, b *Builder, codec Codec, firstOffset int64) []byte {
	c, err := NewCompressor(codec)
	if err != nil {
		t.Fatal(err)
	}
	batch := slices.Clone(b.Pack(c, new([]byte)))
	Stamp(batch, Anonymous)
	binary.BigEndian.PutUint64(batch, uint64(firstOffset))
	return batch
}

// sample returns a batch, and each record as describe gives it.
func sample(n int) (b *Builder, want []string) {
	b, random := new(Builder), rand.New(rand.NewPCG(1, 2))
	for i := range n {
		shape := Shape{Time: 1_700_000_000_000 + random.Int64N(1<<random.IntN(30)) - 50, Key: []byte(NullField), Headers: []byte{0}}
		record := Record{Offset: int64(i), Time: shape.Time, Value: bytes.Repeat([]byte{'a' + byte(i%26)}, random.IntN(1<<random.IntN(15)))}
		if i%3 == 0 {
			record.Key = fmt.Append(nil, i)
			shape.Key = AppendField(nil, record.Key)
		}
		if i%5 == 0 {
			shape.Headers = AppendField(AppendField([]byte{2}, "h"), "v")
			record.headers = shape.Headers
		}
		b.Append(&shape, record.Value)
		want = append(want, describe(&record))
	}
	return b, want
}

func describe(r *Record) string {
	return fmt.Sprintf("%d %d %v %s %s %s", r.Offset, r.Time, r.Key == nil, r.Key, r.Header("h"), r.Value)
}

func readAll(data []byte, from int64, aborted ...Aborted) (got []string, next int64, err error) {
	r := Reader{CheckCRCs: true}
	next, err = r.Read(data, from, aborted, func(r *Record) { got = append(got, describe(r)) })
	return got, next, err
}

func TestKafkaGoAndWeReadWhatWeWrite(t *testing.T) {
	for name, codec := range Codecs {
		b, want := sample(300)
		batch := pack(t, b, codec, 0)
		if got, next, err := readAll(append(batch, batch[:70]...), 100); err != nil || next != 300 || !slices.Equal(got, want[100:]) {
			t.Errorf("%s: %d records, next %d, %v", name, len(got), next, err)
		}

		var set protocol.RecordSet
		if _, err := set.ReadFrom(bytes.NewBuffer(append(binary.BigEndian.AppendUint32(nil, uint32(len(batch))), batch...))); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for i := range want {
			r, err := set.Records.ReadRecord()
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			value, _ := protocol.ReadAll(r.Value)
			if !strings.HasPrefix(want[i], fmt.Sprint(r.Offset, r.Time.UnixMilli(), r.Key == nil)) || !strings.HasSuffix(want[i], " "+string(value)) {
				t.Fatalf("%s: record %d differs", name, i)
			}
		}
		if _, err := set.Records.ReadRecord(); !errors.Is(err, io.EOF) {
			t.Errorf("%s: %v at the end", name, err)
		}
	}
}

func TestSplit(t *testing.T) {
	b, want := sample(200)
	var head, tail Builder
	b.Split(70, &head, &tail)
	if got, _, err := readAll(append(pack(t, &head, None, 0), pack(t, &tail, Snappy, 70)...), 0); err != nil || !slices.Equal(got, want) {
		t.Errorf("%d records, %v", len(got), err)
	}
}

func TestInterleavedTransactions(t *testing.T) {
	var data []byte
	for offset, step := range []struct {
		producer   int64
		attributes byte
	}{{1, transactional}, {2, transactional}, {1, transactional | control}, {1, transactional}, {2, transactional | control}, {1, transactional | control}} {
		b, _ := sample(1)
		batch := pack(t, b, None, int64(offset))
		batch[22] = step.attributes
		Stamp(batch, Origin{Producer: step.producer})
		data = append(data, batch...)
	}
	got, next, err := readAll(data, 0, Aborted{Producer: 1, FirstOffset: 0})
	if err != nil || next != 6 || len(got) != 2 || got[0][0] != '1' || got[1][0] != '3' {
		t.Errorf("%d records, next %d, %v", len(got), next, err)
	}
}

func TestDamageIsAnErrorAndNeverAPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	unchecked := new(Reader)
	for _, codec := range []Codec{None, Gzip, Snappy, LZ4, Zstd} {
		b, _ := sample(8)
		batch := pack(t, b, codec, 0)
		var old bytes.Buffer
		set := protocol.RecordSet{Version: 1, Attributes: protocol.Attributes(compress.Compression(codec % Zstd)),
			Records: protocol.NewRecordReader(protocol.Record{Time: time.Now(), Value: protocol.NewBytes([]byte("old"))})}
		if _, err := set.WriteTo(&old); err != nil {
			t.Fatal(err)
		}
		for range 500 {
			damaged := slices.Clone(batch)
			damaged[21+random.IntN(len(batch)-21)] ^= 1 << random.IntN(8)
			if _, next, err := readAll(damaged, 0); !errors.Is(err, errChecksum) || next != 0 {
				t.Fatalf("next %d, %v", next, err)
			}
			for _, data := range [][]byte{damaged, slices.Clone(old.Bytes()[4:])} {
				data[random.IntN(len(data))] = byte(random.Uint32())
				_, _ = unchecked.Read(data, 0, nil, func(r *Record) { r.Header("h") })
			}
		}
	}
}

func TestNoAllocationForARecord(t *testing.T) {
	b, _ := sample(1000)
	batch, reader := pack(t, b, Snappy, 0), Reader{CheckCRCs: true}
	shape, copied := &Shape{Key: []byte(NullField), Headers: []byte{0}}, new(Builder)
	yield := func(r *Record) { copied.Append(shape, r.Value) }
	if n := testing.AllocsPerRun(10, func() {
		copied.Reset()
		if _, err := reader.Read(batch, 0, nil, yield); err != nil {
			t.Fatal(err)
		}
	}); n > 0 {
		t.Errorf("%v allocations for 1000 records", n)
	}
}
