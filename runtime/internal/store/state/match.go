package state

import "github.com/flumec/flumec/runtime/component"

// likeness is how sure it is that a folder served a component. More is surer.
type likeness int

const (
	unlike likeness = iota
	// A sink or a channel is what its destination is, and a source what its origin
	// is. The other end only shows that it is the same flow.
	sameOtherEnd
	sameOtherEndAndName
	sameEnd
	sameEndAndName
)

func compare(c Label, f Folder) likeness {
	was := f.Label
	if c.Kind != was.Kind {
		return unlike
	}
	end, otherEnd := c.sharesDestination(was), c.sharesOrigin(was)
	if c.Kind == component.Source {
		end, otherEnd = otherEnd, end
	}
	sameName := c.Name == was.Name
	switch {
	case c.Agent != was.Agent && (!end || !otherEnd):
		return unlike
	case sameName && (end || c.Setup == was.Setup):
		return sameEndAndName
	case end:
		return sameEnd
	case otherEnd && sameName:
		return sameOtherEndAndName
	case otherEnd && (c.Kind == component.Source || c.Sole && was.Sole):
		// Among several channels, a new name with a new destination is another flow.
		return sameOtherEnd
	}
	return unlike
}

// Related reports whether a folder has a destination or an origin in common with
// one of some components.
func Related(components []Label, f Folder) bool {
	for _, c := range components {
		if c.sharesDestination(f.Label) || c.sharesOrigin(f.Label) {
			return true
		}
	}
	return false
}

// Match says which folder, if any, follows each of some components that have no
// state of their own. The result maps the index of a component to that of a folder.
//
// Another agent that has stopped can look just like this one before an edit. So a
// component gets nothing if folders in more than one root could be its own, or if two
// in one root are equally likely.
func Match(components []Label, folders []Folder) map[int]int {
	follows := map[int]int{}
	settled := make([]bool, len(components))
	for i, c := range components {
		roots := map[string]bool{}
		for _, f := range folders {
			if compare(c, f) != unlike {
				roots[f.Root] = true
			}
		}
		settled[i] = len(roots) != 1
	}

	taken := make([]bool, len(folders))
	for level := sameEndAndName; level > unlike; level-- {
		for i, c := range components {
			if _, has := follows[i]; has {
				continue
			}
			var candidates []int
			for j, f := range folders {
				if !taken[j] && compare(c, f) == level {
					candidates = append(candidates, j)
				}
			}
			// Even a folder that does not move is then kept from a component that is less like it.
			for _, j := range candidates {
				taken[j] = true
			}
			if len(candidates) == 1 && !settled[i] {
				follows[i] = candidates[0]
			}
			settled[i] = settled[i] || len(candidates) > 0
		}
	}
	return follows
}
