package hadoopconf

import (
	"strings"
	"testing"
)

func FuzzValue(f *testing.F) {
	f.Add("${b}/${env.UNSET_NAME:-x}", "${a${port}}")
	f.Fuzz(func(t *testing.T, a, b string) {
		if strings.Contains(a+b, "href") {
			return // It would read other files.
		}
		c, err := load(t, map[string]string{"core-site.xml": `<configuration><property name="a" value="` + a + `"/><property><name>b</name><value>` + b + `</value></property></configuration>`})
		if err != nil {
			return
		}
		if got := c.Get("a"); strings.Trim(a, "abc") == "" && !strings.Contains(b, "<") && got != a {
			t.Errorf("%q became %q", a, got)
		}
	})
}
