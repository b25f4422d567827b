package compiler

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzSettings wants a file to be refused with a position, or to list only agents whose
// binaries have distinct names within the output folder. Line ends must not matter.
func FuzzSettings(f *testing.F) {
	f.Add("map a.B$C=TAILDIR\njar lib\nwith ./x\nno-warn a, b\nagent web 'my web.properties' \\\n --metrics\n")
	f.Add("agent a x\nagent A \"y\nagent ../b z\n")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := ParseSettings(File{Name: SettingsName, Data: []byte(text)})
		if err != nil {
			if !strings.Contains(err.Error(), "\n"+SettingsName+":") {
				t.Fatalf("the error has no position: %v", err)
			}
			return
		}
		for i, a := range s.Agents {
			isRepeat := slices.ContainsFunc(s.Agents[:i], func(b ListedAgent) bool { return strings.EqualFold(a.Name, b.Name) })
			if isRepeat || !filepath.IsLocal(a.Name) || filepath.Base(a.Name) != a.Name || len(a.Args) == 0 {
				t.Fatalf("it lists %+v", a)
			}
		}
		if strings.Contains(text, "\r") || !utf8.ValidString(text) {
			return
		}
		fromWindows, err := ParseSettings(File{Name: SettingsName, Data: []byte(strings.ReplaceAll(text, "\n", "\r\n"))})
		if err != nil || !reflect.DeepEqual(s, fromWindows) {
			t.Errorf("with CRLF, %+v became %+v, %v", s, fromWindows, err)
		}
	})
}
