package s3a

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/encrypt"

	"github.com/flumec/flumec/runtime/internal/hadoopconf"
)

// settings are the fs.s3a keys as they apply to one bucket.
type settings struct {
	conf   *hadoopconf.Conf
	bucket string
}

// keys returns the full names of a key and of its older spellings, the bucket's own first.
func (s settings) keys(names ...string) (keys []string) {
	for _, prefix := range []string{"fs.s3a.bucket." + s.bucket + ".", "fs.s3a."} {
		for _, name := range names {
			keys = append(keys, prefix+name)
		}
	}
	return keys
}

func (s settings) get(names ...string) string { return s.conf.Get(s.keys(names...)...) }

// secret looks in the credential stores before the XML.
func (s settings) secret(name string) (string, error) {
	providers := s.conf.Providers()
	providers.URLs = append(s.conf.List(s.keys("security.credential.provider.path")...), providers.URLs...)
	for _, key := range s.keys(name) {
		if value, found, err := providers.Lookup(key); found || err != nil {
			return value, err
		} else if value := s.conf.Get(key); value != "" {
			return value, nil
		}
	}
	return "", nil
}

// credentials are those of Hadoop's files, else of the environment, else of the host's role.
func (s settings) credentials() (*credentials.Credentials, error) {
	if strings.Contains(s.get("aws.credentials.provider"), "AssumedRole") {
		return nil, errors.New("fs.s3a.aws.credentials.provider asks for an assumed role, which is not supported")
	}
	id, err1 := s.secret("access.key")
	secret, err2 := s.secret("secret.key")
	token, err3 := s.secret("session.token")
	switch err := cmp.Or(err1, err2, err3); {
	case err != nil:
		return nil, err
	case (id == "") != (secret == ""):
		return nil, errors.New("fs.s3a.access.key and fs.s3a.secret.key must be given together")
	case id != "":
		return credentials.NewStaticV4(id, secret, token), nil
	case cmp.Or(os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_ACCESS_KEY")) != "":
		return credentials.NewEnvAWS(), nil
	}
	return credentials.NewIAM(""), nil
}

func (s settings) client(timeout time.Duration) (*minio.Client, error) {
	creds, err := s.credentials()
	if err != nil {
		return nil, err
	}
	options := minio.Options{Creds: creds, Region: cmp.Or(s.get("endpoint.region"), os.Getenv("AWS_REGION")), MaxRetries: 1}
	endpoint := cmp.Or(s.get("endpoint"), "s3.amazonaws.com")
	options.Secure = !strings.EqualFold(s.get("connection.ssl.enabled"), "false")
	if scheme, host, ok := strings.Cut(endpoint, "://"); ok {
		endpoint, options.Secure = host, !strings.EqualFold(scheme, "http")
	}
	if strings.EqualFold(s.get("path.style.access"), "true") {
		options.BucketLookup = minio.BucketLookupPath
	}
	transport, err := minio.DefaultTransport(options.Secure)
	if err != nil {
		return nil, err
	}
	transport.ResponseHeaderTimeout, options.Transport = timeout, transport
	if host := s.get("proxy.host"); host != "" {
		proxy := &url.URL{Scheme: "http", Host: net.JoinHostPort(host, cmp.Or(s.get("proxy.port"), "80"))}
		if user := s.get("proxy.username"); user != "" {
			password, err := s.secret("proxy.password")
			if err != nil {
				return nil, err
			}
			proxy.User = url.UserPassword(user, password)
		}
		transport.Proxy = http.ProxyURL(proxy)
	}
	client, err := minio.New(strings.TrimSuffix(endpoint, "/"), &options)
	if err != nil {
		return nil, fmt.Errorf("fs.s3a.endpoint: %w", err)
	}
	return client, nil
}

func (s settings) encryption() (encrypt.ServerSide, error) {
	switch method := strings.ToUpper(s.get("encryption.algorithm", "server-side-encryption-algorithm")); method {
	case "":
		return nil, nil
	case "AES256":
		return encrypt.NewSSE(), nil
	case "SSE-KMS":
		return encrypt.NewSSEKMS(s.get("encryption.key", "server-side-encryption.key"), nil)
	default:
		return nil, fmt.Errorf("fs.s3a.encryption.algorithm is %.10s, and only AES256 and SSE-KMS are supported", method)
	}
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
