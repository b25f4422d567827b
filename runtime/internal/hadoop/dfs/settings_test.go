package dfs

import (
	"io/fs"
	"strings"
	"testing"
)

func TestUmasks(t *testing.T) {
	for text, want := range map[string]fs.FileMode{"027": 0o027, "u=rwx,g=rx,o=": 0o027, "=r, u=w": 0o133} {
		if got, err := parseUmask(text); got != want || err != nil {
			t.Errorf("%s is %o, want %o: %v", text, got, want, err)
		}
	}
}

func TestABadSettingIsNamed(t *testing.T) {
	for _, setting := range []string{
		"dfs.replication=0", "dfs.blocksize=1000", "fs.permissions.umask-mode=u+x", "dfs.client.socket-timeout=soon",
		"hadoop.rpc.protection=secret", "dfs.data.transfer.protection=privacy,none",
	} {
		key, _, _ := strings.Cut(setting, "=")
		if _, err := readSettings(site(t, setting)); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s gives %v", setting, err)
		}
	}
}

func TestNamenodeAddresses(t *testing.T) {
	conf := site(t, "dfs.ha.namenodes.ha=a,b", "dfs.namenode.rpc-address.ha.a=one", "dfs.namenode.rpc-address.ha.b=two:9000",
		"dfs.namenode.rpc-address.single=three", "dfs.ha.namenodes.broken=a")
	for authority, want := range map[string]string{
		"ha": "one:8020 two:9000", "ha:8020": "one:8020 two:9000", "single": "three:8020",
		"host": "host:8020", "host:9000": "host:9000", "[fd00::2]": "[fd00::2]:8020", "broken": "",
	} {
		addresses, err := findNamenodes(conf, authority)
		if got := strings.Join(addresses, " "); got != want || (err != nil) != (want == "") {
			t.Errorf("%s is %q, want %q: %v", authority, got, want, err)
		}
	}
}
