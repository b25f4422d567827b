package inuse

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// load reads the entries that the last run left.
func (j *Journal) load() error {
	data, err := os.ReadFile(j.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	lines, known := strings.CutPrefix(string(data), version2)
	if !known {
		lines, known = strings.CutPrefix(string(data), version1)
	}
	if !known && len(data) > 0 {
		return fmt.Errorf("%s is damaged, or is from a newer flumec", j.path)
	}
	for line := range strings.Lines(lines) {
		// A line without its end was being written, so nothing has relied on it.
		if !strings.HasSuffix(line, "\n") {
			break
		}
		if err := j.replay(line); err != nil {
			j.log.Warn("skipped a damaged line, so a file may stay unfinished", "journal", j.path)
		}
	}
	return nil
}

// replay applies one line to the entries.
func (j *Journal) replay(line string) error {
	if strings.HasPrefix(line, "run ") {
		_, err := fmt.Sscanf(line, runLine, &j.run)
		return err
	}
	var (
		word string
		key  int64
	)
	if _, err := fmt.Sscan(line, &word, &key); err != nil {
		return err
	}
	if word == "open" {
		e := &Entry{}
		if _, err := fmt.Sscanf(line, openLine, &e.key, &e.Name, &e.Owner, &e.Stem, &e.Number, &e.Suffix, &e.Trailer); err != nil {
			return err
		}
		j.entries[key] = e
		j.lastKey = max(j.lastKey, key)
		return nil
	}
	e := j.entries[key]
	if e == nil {
		return nil
	}
	if word == "done" {
		_, err := fmt.Sscanf(line, doneLine, &key)
		if err == nil {
			delete(j.entries, key)
		}
		return err
	}
	return e.replay(word, line)
}

// replay applies a line about this entry. One that is damaged changes nothing.
func (e *Entry) replay(word, line string) error {
	var key int64
	switch {
	case word == "local":
		var c content
		if _, err := fmt.Sscanf(line, localLine, &key, &c.head, &c.terminator, &c.firstTerminator); err != nil {
			return err
		}
		e.content = &c
	case word == "id":
		var id uint64
		if _, err := fmt.Sscanf(line, idLine, &key, &id); err != nil {
			return err
		}
		e.ID = id
	case word == "number":
		var number int64
		if _, err := fmt.Sscanf(line, numberLine, &key, &number); err != nil {
			return err
		}
		e.Number = number
	case word == "mark":
		var flushed, sent int64
		if _, err := fmt.Sscanf(line, markLine, &key, &flushed, &sent); err != nil {
			return err
		}
		e.Flushed, e.Sent = flushed, sent
	case word == "sum" && e.summed():
		var p prefix
		if _, err := fmt.Sscanf(line, sumLine, &key, &p.size, &p.checksum); err != nil {
			return err
		}
		e.content.sums = append(e.content.sums, p)
	case word == "synced" && e.summed():
		var p prefix
		if _, err := fmt.Sscanf(line, syncedLine, &key, &p.size, &p.checksum); err != nil {
			return err
		}
		e.content.synced = p
	default:
		return errors.New("unknown line")
	}
	return nil
}
