package status

import "testing"

func TestURL(t *testing.T) {
	for address, want := range map[string]string{
		"9000": "127.0.0.1:9000", ":9000": "127.0.0.1:9000", "edge": "edge:41414", "[::1]": "[::1]:41414",
		"edge:1": "edge:1", "http://edge:1/metrics": "edge:1",
	} {
		if got := URL(address); got != "http://"+want+"/status" {
			t.Errorf("%s gives %s", address, got)
		}
	}
}
