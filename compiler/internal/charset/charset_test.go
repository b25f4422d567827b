package charset

import (
	"slices"
	"testing"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/gentest"
)

func TestLookup(t *testing.T) {
	for name, want := range map[string]string{"utf8": "UTF-8", "Latin1": "ISO-8859-1", "cp936": "GBK", "gb2312": "GB2312", "sjis": "Shift_JIS", "MS932": "windows-31j"} {
		if e, ok := Lookup(name); !ok || e.Charset().Name() != want {
			t.Errorf("%s: got %s, %v", name, e.Charset(), ok)
		}
	}
	for _, name := range []string{"", "UTF_8", "UTF8 unicode-1-1-utf-8"} {
		if _, ok := Lookup(name); ok {
			t.Errorf("found %q", name)
		}
	}
}

func TestCodeMakesTheSameCharset(t *testing.T) {
	f := jen.NewFile("main")
	f.Var().Id("charsets").Op("=").Index().Qual(runtimePath, "Charset").ValuesFunc(func(g *jen.Group) {
		for _, name := range Names() {
			e, _ := Lookup(name)
			g.Add(e.Code())
		}
	})
	if got := gentest.Go(t, f, "testdata/driver.go")(Names()); !slices.Equal(got, Names()) {
		t.Errorf("got %q", got)
	}
}
