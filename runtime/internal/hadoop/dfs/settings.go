package dfs

import (
	"cmp"
	"fmt"
	"io/fs"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopconf"
	"github.com/flumec/flumec/runtime/internal/security/kerberos"
)

const defaultPort = "8020"

// settings are the values in Hadoop's files that can be wrong, and so are read at the start.
type settings struct {
	replication int64
	blockSize   int64
	umask       fs.FileMode

	socketTimeout    time.Duration // the silence after which a datanode hangs up
	heartbeat        time.Duration // how often a datanode reports to the namenode
	defaultsValidity time.Duration

	aesBits int64 // 0 unless AES is asked for
	// What is acceptable towards namenodes and towards datanodes, the preferred one first.
	rpcProtections      []kerberos.Protection
	transferProtections []kerberos.Protection
}

func readSettings(conf *hadoopconf.Conf) (s settings, err error) {
	s.replication, err = conf.Size(3, "dfs.replication")
	if err != nil {
		return s, err
	}
	s.blockSize, err = conf.Size(128<<20, "dfs.blocksize", "dfs.block.size")
	if err != nil {
		return s, err
	}
	if s.blockSize%chunkSize != 0 {
		return s, fmt.Errorf("dfs.blocksize must be a multiple of %d", chunkSize)
	}
	s.umask, err = parseUmask(cmp.Or(conf.Get("fs.permissions.umask-mode"), "022"))
	if err != nil {
		return s, err
	}

	s.socketTimeout, err = conf.Duration("dfs.client.socket-timeout", time.Minute, time.Millisecond)
	if err != nil {
		return s, err
	}
	s.heartbeat, err = conf.Duration("dfs.heartbeat.interval", 3*time.Second, time.Second)
	if err != nil {
		return s, err
	}
	s.defaultsValidity, err = conf.Duration("dfs.client.server-defaults.validity.period.ms", time.Hour, time.Millisecond)
	if err != nil {
		return s, err
	}

	if conf.Get("dfs.encrypt.data.transfer.cipher.suites") != "" {
		s.aesBits, err = conf.Size(128, "dfs.encrypt.data.transfer.cipher.key.bitlength")
		if err != nil {
			return s, err
		}
	}
	s.rpcProtections, err = readProtections(conf, "hadoop.rpc.protection")
	if err != nil {
		return s, err
	}
	if s.rpcProtections == nil {
		s.rpcProtections = []kerberos.Protection{kerberos.Authentication}
	}
	s.transferProtections, err = readProtections(conf, "dfs.data.transfer.protection")
	return s, err
}

func readProtections(conf *hadoopconf.Conf, key string) (list []kerberos.Protection, err error) {
	for _, word := range conf.List(key) {
		switch strings.ToLower(word) {
		case "authentication":
			list = append(list, kerberos.Authentication)
		case "integrity":
			list = append(list, kerberos.Integrity)
		case "privacy":
			list = append(list, kerberos.Privacy)
		default:
			return nil, fmt.Errorf("%s has %q, which is not authentication, integrity or privacy", key, word)
		}
	}
	return list, nil
}

// parseUmask reads 027, or what it allows: u=rwx,g=rx,o=.
func parseUmask(text string) (fs.FileMode, error) {
	if n, err := strconv.ParseUint(text, 8, 9); err == nil {
		return fs.FileMode(n), nil
	}
	umask := fs.ModePerm
	for clause := range strings.SplitSeq(text, ",") {
		who, what, ok := strings.Cut(strings.TrimSpace(clause), "=")
		if !ok || strings.Trim(who, "ugoa") != "" || strings.Trim(what, "rwx") != "" {
			return 0, fmt.Errorf("fs.permissions.umask-mode is %q: write it as 027 or as u=rwx,g=rx,o=", text)
		}
		allowed := modeBits(cmp.Or(who, "a")) & modeBits(what)
		umask &^= allowed
	}
	return umask, nil
}

// modeBits returns all the bits that any of chmod's letters stands for.
func modeBits(letters string) (mode fs.FileMode) {
	bits := map[rune]fs.FileMode{'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777, 'r': 0o444, 'w': 0o222, 'x': 0o111}
	for _, letter := range letters {
		mode |= bits[letter]
	}
	return mode
}

// findNamenodes returns the addresses behind a URL's authority.
func findNamenodes(conf *hadoopconf.Conf, authority string) (addresses []string, err error) {
	host, port, err := net.SplitHostPort(authority)
	if err != nil {
		host = strings.Trim(authority, "[]:")
	}
	// The host may be a nameservice with several namenodes, one with a single one, or just a host.
	for _, id := range conf.List("dfs.ha.namenodes." + host) {
		key := "dfs.namenode.rpc-address." + host + "." + id
		address := conf.Get(key)
		if address == "" {
			return nil, fmt.Errorf("nameservice %s has the namenode %s, and %s lacks %s", host, id, conf.Dir, key)
		}
		addresses = append(addresses, withPort(address))
	}
	if addresses != nil {
		return addresses, nil
	}
	if address := conf.Get("dfs.namenode.rpc-address." + host); address != "" {
		return []string{withPort(address)}, nil
	}
	return []string{net.JoinHostPort(host, cmp.Or(port, defaultPort))}, nil
}

func withPort(address string) string {
	if strings.Contains(address, ":") {
		return address
	}
	return address + ":" + defaultPort
}
