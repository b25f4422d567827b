package gobuild

import (
	"fmt"

	"github.com/flumec/flumec"
)

// What a plug-in may import without needing a library.
var pluginPackages = []string{
	"agenttest", "charset", "datetime", "deserializer", "escape", "interceptor", "regex", "selector", "serializer", "handler",
}

// NewSkeleton returns a plug-in's module of the given files. It has a copy of
// the packages that plug-ins use, so its tests need no download.
func NewSkeleton(modulePath, marker string, files map[string][]byte) (*Module, error) {
	c := newClosure(nil, runtimeDir, "")
	for _, name := range pluginPackages {
		if err := c.addPackage(flumecModule + "/runtime/" + name); err != nil {
			return nil, err
		}
	}
	own, err := ownMod()
	if err != nil {
		return nil, err
	}
	m := &Module{Files: c.copies, marker: marker, owned: map[string]string{}}
	m.add(files)
	m.Files[runtimeDir+"/go.mod"] = fmt.Appendf(nil, "// %s\n\nmodule %s\n\ngo %s\n", marker, flumecModule, own.Go.Version)
	m.Files["go.mod"] = fmt.Appendf(nil, "module %s\n\ngo %s\n\nrequire %s v%s\n\n"+
		"// This copy serves tests and editors. An agent is linked with the compiler's own.\nreplace %[3]s => ./%[5]s\n",
		modulePath, own.Go.Version, flumecModule, flumec.Version, runtimeDir)
	return m, nil
}
