package taildir

import "hash/crc32"

// headKey stands for the first bytes of a file, as far as a position has summed them.
type headKey struct {
	length int
	sum    uint32
}

func (p position) key() headKey {
	if p.bare {
		return headKey{}
	}
	return headKey{p.overlap(), p.head}
}

// heads finds the files that begin as another does, without a look at each.
type heads struct {
	files   map[headKey]map[*file]struct{}
	lengths [window + 1]int32 // how many keys there are of each length
}

// move follows a file from one position to another.
func (h *heads) move(f *file, from, to position) {
	old, next := from.key(), to.key()
	if old == next {
		return
	}
	if alike, ok := h.files[old]; ok {
		delete(alike, f)
		if len(alike) == 0 {
			delete(h.files, old)
			h.lengths[old.length]--
		}
	}
	if next.length == 0 {
		return
	}
	if h.files[next] == nil {
		h.files[next] = map[*file]struct{}{}
		h.lengths[next.length]++
	}
	h.files[next][f] = struct{}{}
}

// keysOf returns the keys in use that fit a file with these first bytes.
func (h *heads) keysOf(top []byte) (keys []headKey) {
	var key headKey
	for length := 1; length <= min(len(top), window); length++ {
		if h.lengths[length] == 0 {
			continue
		}
		key = headKey{length, crc32.Update(key.sum, crc32.IEEETable, top[key.length:length])}
		if h.files[key] != nil {
			keys = append(keys, key)
		}
	}
	return keys
}
