package spec

// HostPackage runs Java classes.
const HostPackage = Runtime + "feature/java"

// Class is what the compiler has learnt of a Java class.
type Class struct {
	Jar  string // the name of its file
	Java int    // the oldest version that loads it
	// OnlyLoop lists the interceptors whose list form only loops over the single form.
	OnlyLoop []string
}

// Hosted returns the type of component that runs a Java class. It has no Config.
func Hosted(kind, name string, class Class) *Component {
	c := &Component{Kind: kind, Names: []string{name}, Path: HostPackage, PackageName: "java", Class: &class}
	c.Sets = []string{"*"}
	switch kind {
	case Source:
		c.Losses = []Loss{{How: "it is a Java class, and what it reads again after a crash is not known"}}
	case Sink:
		c.Losses = []Loss{{How: "it is a Java class, and an event counts as delivered once it commits"}}
	case Interceptor:
		c.Losses = []Loss{{How: "it is a Java class, and may drop events"}}
	case Selector:
		c.Losses = []Loss{{How: "it is a Java class, and may choose no channel"}}
	}
	return c
}
