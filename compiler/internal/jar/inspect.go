package jar

import (
	"slices"
	"strings"
)

// Use is one class's need of another.
type Use struct{ By, Class string }

// Inspection is what is known of a class without running it.
type Inspection struct {
	// Ancestors are its superclasses and interfaces, as far as they are there.
	Ancestors []string
	// MissingAncestors keep it from being loaded.
	MissingAncestors []Use
	// Missing are used by it or by the user's other classes that it reaches. Java fails
	// only when it comes to one.
	Missing []Use
	// Java is the oldest version that loads it and the classes that it uses directly.
	Java int
	// OnlyLoop are the interceptors that it reaches whose list form only loops over the single form.
	OnlyLoop []string
}

// Inspect looks at a class, its ancestors, and the user's own classes that it reaches.
func (p *ClassPath) Inspect(root *Class) (*Inspection, error) {
	in := &Inspection{}
	if err := p.addAncestors(root, in); err != nil {
		return nil, err
	}

	seen := map[string]bool{root.Name: true}
	for queue := []*Class{root}; len(queue) > 0; queue = queue[1:] {
		class := queue[0]
		if class.onlyLoops() {
			in.OnlyLoop = append(in.OnlyLoop, class.Name)
		}
		for _, name := range class.references() {
			if seen[name] {
				continue
			}
			seen[name] = true
			used, err := p.Find(name)
			switch {
			case err != nil:
				return nil, err
			case used == nil && !isPlatform(name):
				in.Missing = append(in.Missing, Use{By: class.Name, Class: name})
			case used != nil:
				in.Java = max(in.Java, used.Java)
				if isOwn(used, root) {
					queue = append(queue, used)
				}
			}
		}
	}
	return in, nil
}

func (p *ClassPath) addAncestors(class *Class, in *Inspection) error {
	in.Java = max(in.Java, class.Java)
	for _, name := range append([]string{class.Super}, class.Interfaces...) {
		if name == "" || slices.Contains(in.Ancestors, name) {
			continue
		}
		in.Ancestors = append(in.Ancestors, name)
		parent, err := p.Find(name)
		if err == nil && parent != nil {
			err = p.addAncestors(parent, in)
		}
		if err != nil {
			return err
		}
		if parent == nil && !isPlatform(name) {
			in.MissingAncestors = append(in.MissingAncestors, Use{By: class.Name, Class: name})
		}
	}
	return nil
}

// isOwn tells a user's classes from the libraries in the same jar, whose optional
// parts are missing as a matter of course. It goes by the start of the package.
func isOwn(class, root *Class) bool {
	return class.Jar == root.Jar && organisation(class.Name) == organisation(root.Name)
}

// organisation returns a package's first two names, or three of Apache's.
func organisation(class string) string {
	packages := strings.Split(class, ".")
	packages = packages[:len(packages)-1]
	length := 2
	if strings.HasPrefix(class, "org.apache.") {
		length = 3
	}
	return strings.Join(packages[:min(len(packages), length)], ".")
}
