package taildir

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// chaseTime is how long further renames of a stray are followed. It is less
// than goneTime, so a file that has been read is never taken for new.
const chaseTime = 2 * time.Second

// origin is where and when a file left its group.
type origin struct {
	alias
	left time.Time
}

// catchStrays follows files that were renamed out of their groups, even before
// any scan saw them.
func (t *tailer) catchStrays(renames []rename) {
	maps.DeleteFunc(t.origins, func(_ string, o origin) bool { return time.Since(o.left) > chaseTime })
	for _, r := range renames {
		o := t.origins[r.from]
		if g := t.groupFor(r.from); g != nil && !t.isOwn(r.from, alias{path: r.from, group: g}) {
			o = origin{alias{path: r.from, group: g}, time.Now()}
		}
		delete(t.origins, r.from)
		delete(t.origins, r.to)
		if o.group != nil && t.groupFor(r.to) == nil {
			t.origins[r.to] = o
		}
	}
	var seen []*sighting
	for _, r := range renames {
		if o, ok := t.origins[r.to]; ok {
			if s, err := statPath(r.to); err == nil && s.mode.IsRegular() {
				seen = append(seen, &sighting{alias{path: r.to, group: o.group}, s})
			}
		}
	}
	slices.SortStableFunc(seen, func(a, b *sighting) int { return cmp.Compare(a.modified, b.modified) })
	for _, s := range seen {
		f := t.files[s.id]
		if f == nil {
			f = &file{state: draining, grew: time.Now()}
			f.observe(s.status)
			t.name(f, t.origins[s.path].alias)
			t.files[s.id] = f
			nudge(t.saveNow)
		}
		if !f.state.isNamed() || !isAt(f.path, f.id) {
			t.lose(f)
			f.location = s.path
			f.on(displaced)
			t.enqueue(f)
			t.pin(f)
		}
	}
}
