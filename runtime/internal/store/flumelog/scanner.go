package flumelog

import "fmt"

// stretch is the part of a log from offset to its end.
type stretch struct {
	log    *log
	offset int64
}

// scanner reads in order the records of one directory that follow a checkpoint.
type scanner struct {
	window
	todo []stretch
	head record
	done int64 // bytes

	after   int64
	damaged func(*log, error)
}

// plan finds what there is to read in logs, and returns its size.
func (s *scanner) plan(logs []*log) (total int64, err error) {
	superseded := false // a later log had begun by the time of the checkpoint
	for i := len(logs) - 1; i >= 0; i-- {
		l := logs[i]
		offset, existed := l.since(s.after)
		// The mark of a closed log stays where it was when the log was last in
		// use at a checkpoint, which may be gigabytes before its end.
		r, ok, err := s.record(l, offset, 0)
		if err != nil {
			return 0, err
		}
		if closed := superseded && ok && r.order <= s.after; !closed {
			s.todo = append(s.todo, stretch{l, offset})
			total += l.size - offset
		}
		superseded = superseded || existed
	}
	return total, nil
}

// next moves head to the next record. At the end it leaves todo empty.
func (s *scanner) next() error {
	for len(s.todo) > 0 {
		here := &s.todo[len(s.todo)-1]
		r, ok, err := s.record(here.log, here.offset, windowSize)
		if err != nil {
			return err
		}
		if !ok {
			if err := s.recover(here); err != nil {
				return err
			}
			continue
		}
		here.offset += r.size
		s.done += r.size
		if !r.blanked && r.order > s.after {
			s.head = r
			return nil
		}
	}
	return nil
}

// recover moves on from a place that holds no record: to the next one, or else
// to the next log.
func (s *scanner) recover(here *stretch) error {
	l := here.log
	end, found, err := s.search(l, here.offset)
	if err != nil {
		return err
	}
	harmless := !found && end == here.offset
	if !found && !harmless {
		if harmless, err = s.torn(l, here.offset, end); err != nil {
			return err
		}
	}
	if !harmless {
		s.damaged(l, fmt.Errorf("%s: %d damaged bytes at offset %d are skipped", l.file.Name(), end-here.offset, here.offset))
	}
	if !found {
		end, s.todo = l.size, s.todo[:len(s.todo)-1]
	}
	s.done += end - here.offset
	here.offset = end
	return nil
}
