package derby

import (
	"strings"
	"testing"
)

func TestFolder(t *testing.T) {
	for _, c := range []struct {
		url             string
		encrypted       bool
		folder, refusal string
	}{
		{url: "jdbc:derby:/var/db;create=true", folder: "/var/db"},
		{url: "jdbc:derby:directory:db", folder: "db"},
		{url: "jdbc:derby:memory:db"},
		{url: "jdbc:mysql://db/flume"},
		{url: "jdbc:derby://db:1527/flume", refusal: "no local folder"},
		{url: "jdbc:derby:db;bootPassword=x", refusal: "encrypted"},
		{url: "jdbc:derby:db;bootPassword=x", encrypted: true, folder: "db"},
	} {
		folder, err := Folder(c.url, c.encrypted)
		if folder != c.folder || (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v: got %q, %v", c, folder, err)
		}
	}
}
