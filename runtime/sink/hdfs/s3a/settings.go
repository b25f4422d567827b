package s3a

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/encrypt"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopconf"
)

// settings are the fs.s3a keys as they apply to one bucket.
type settings struct {
	conf   *hadoopconf.Conf
	bucket string
	remote *remoteStores
}

// keys returns the full names of a key and of its older spellings, the bucket's own first.
func (s settings) keys(names ...string) (keys []string) {
	for _, prefix := range []string{"fs.s3a.bucket." + s.bucket + ".", "fs.s3a.bucket." + s.bucket + ".fs.s3a.", "fs.s3a."} {
		for _, name := range names {
			keys = append(keys, prefix+name)
		}
	}
	return keys
}

func (s settings) get(names ...string) string { return s.conf.Get(s.keys(names...)...) }

func (s settings) is(name, value string) bool { return strings.EqualFold(s.get(name), value) }

func (s settings) stores() hadoopconf.Providers {
	providers := s.conf.Providers()
	providers.URLs = append(s.conf.List(s.keys("security.credential.provider.path")...), providers.URLs...)
	providers.ReadRemote = s.remote.readFile
	return providers
}

func (s settings) hasRemoteStore() bool {
	return slices.ContainsFunc(s.stores().URLs, func(url string) bool {
		return strings.Contains(url, "://hdfs") || strings.Contains(url, "://viewfs")
	})
}

// secret looks in the credential stores before the XML.
func (s settings) secret(names ...string) (string, error) {
	stores := s.stores()
	for _, key := range s.keys(names...) {
		value, found, err := stores.Lookup(key)
		if found || err != nil {
			return strings.TrimSpace(value), err
		}
		if value := s.conf.Get(key); value != "" {
			return value, nil
		}
	}
	return "", nil
}

// link makes a client for the bucket.
func (s settings) link(timeout time.Duration) (*link, error) {
	defer s.remote.forget() // After a failure, the next try must see what has been mended.
	l := &link{endpoint: cmp.Or(s.get("endpoint"), "s3.amazonaws.com")}
	secure := !s.is("connection.ssl.enabled", "false")
	if scheme, host, ok := strings.Cut(l.endpoint, "://"); ok {
		l.endpoint = host
		secure = !strings.EqualFold(scheme, "http")
	}
	l.endpoint = strings.TrimSuffix(l.endpoint, "/")
	address := url.URL{Host: l.endpoint}

	transport, err := s.transport(secure, timeout)
	if err != nil {
		return nil, err
	}
	creds, err := s.credentials(transport)
	if err != nil {
		return nil, err
	}
	l.sse, err = s.encryption()
	if err != nil {
		return nil, err
	}
	l.options = minio.Options{
		Creds: creds, Secure: secure, Transport: transport, MaxRetries: 1, BucketLookup: s.style(address, secure),
		// This is a first guess, which the store's answers correct.
		Region: cmp.Or(s.get("endpoint.region"), s3utils.GetRegionFromURL(address), os.Getenv("AWS_REGION")),
	}
	l.styleGuessed = l.options.BucketLookup == minio.BucketLookupDNS && s.get("path.style.access") == ""
	if err := l.makeClient(); err != nil {
		return nil, fmt.Errorf("fs.s3a.endpoint: %w", err)
	}
	return l, nil
}

// style says whether the bucket goes into the host's name, as is Hadoop's default, or into the path.
func (s settings) style(endpoint url.URL, secure bool) minio.BucketLookupType {
	host := endpoint.Hostname()
	// A certificate's wildcard does not cover a name with dots.
	fitsAHostName := s3utils.CheckValidBucketNameStrict(s.bucket) == nil && (!secure || !strings.Contains(s.bucket, "."))
	switch {
	case s.is("path.style.access", "true"), net.ParseIP(host) != nil, !fitsAHostName:
		return minio.BucketLookupPath
	case host == "localhost" && s.get("path.style.access") == "":
		return minio.BucketLookupPath // Any name under it may resolve, whether or not the store knows that.
	}
	return minio.BucketLookupDNS
}

func (s settings) transport(secure bool, timeout time.Duration) (*http.Transport, error) {
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	transport.ResponseHeaderTimeout = timeout
	host := s.get("proxy.host")
	if host == "" {
		return transport, nil
	}
	proxy := &url.URL{Scheme: "http", Host: net.JoinHostPort(host, cmp.Or(s.get("proxy.port"), "80"))}
	user, err1 := s.secret("proxy.username")
	password, err2 := s.secret("proxy.password")
	if user != "" {
		proxy.User = url.UserPassword(user, password)
	}
	transport.Proxy = http.ProxyURL(proxy)
	return transport, cmp.Or(err1, err2)
}

func (s settings) encryption() (encrypt.ServerSide, error) {
	method, err := s.secret("encryption.algorithm", "server-side-encryption-algorithm")
	if err != nil {
		return nil, err
	}
	switch strings.ToUpper(method) {
	case "":
		return nil, nil
	case "AES256":
		return encrypt.NewSSE(), nil
	case "SSE-KMS":
		key, err := s.secret("encryption.key", "server-side-encryption.key")
		if err != nil {
			return nil, err
		}
		return encrypt.NewSSEKMS(key, nil)
	}
	return nil, fmt.Errorf("fs.s3a.encryption.algorithm is %.10s, and only AES256 and SSE-KMS are supported", method)
}

// acl turns a name such as BucketOwnerFullControl into the header's bucket-owner-full-control.
func (s settings) acl() string {
	var header []byte
	for i, c := range []byte(s.get("acl.default")) {
		if 'A' <= c && c <= 'Z' {
			if c += 'a' - 'A'; i > 0 {
				header = append(header, '-')
			}
		}
		header = append(header, c)
	}
	return string(header)
}
