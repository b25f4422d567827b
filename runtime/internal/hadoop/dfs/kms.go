package dfs

import (
	"bytes"
	"context"
	"crypto/cipher"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/flumec/flumec/runtime/internal/security/keystore"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
)

// ErrKeyServer is wrapped by a failure to get the key of a file in an encryption zone.
var ErrKeyServer = errors.New("no key from the key server")

// fileStream returns the key stream, from offset on, of the file that has this
// FileEncryptionInfoProto.
func (c *Client) fileStream(ctx context.Context, info message, offset int64) (cipher.Stream, error) {
	if info.Uint(1) != aesCTR {
		return nil, errors.New("the encryption zone's cipher is not AES/CTR/NoPadding")
	}
	defaults, err := c.serverDefaults(ctx)
	if err != nil {
		return nil, err
	}
	provider := defaults.Text(9)
	if provider == "" || c.conf.Is("dfs.client.ignore.namenode.default.kms.uri", "true") {
		provider = c.conf.Get("hadoop.security.key.provider.path", "dfs.encryption.key.provider.uri")
	}
	key, err := c.decryptKey(ctx, provider, info)
	if err != nil {
		// The cause is flattened, or a missing trust store would pass for a missing file.
		return nil, fmt.Errorf("%w %s: %s", ErrKeyServer, provider, err.Error())
	}
	return newCTR(key, info.Bytes(4), offset)
}

// decryptKey asks each host of kms://https@host1;host2:9600/kms in turn.
func (c *Client) decryptKey(ctx context.Context, provider string, info message) (key []byte, err error) {
	u := filesystem.ParseURL(provider)
	scheme, authority, _ := strings.Cut(u.Authority, "@")
	hosts, port, ok := strings.Cut(authority, ":")
	if u.Scheme != "kms" || !ok {
		return nil, errors.New("its address must be like kms://https@host:9600/kms")
	}
	server, err := c.keyServer()
	if err != nil {
		return nil, err
	}
	for host := range strings.SplitSeq(hosts, ";") {
		if key, err = server.decrypt(ctx, &url.URL{Scheme: scheme, Host: host + ":" + port, Path: u.Path}, info); err == nil {
			break
		}
	}
	return key, err
}

// keyServer is a client of Hadoop's KMS.
type keyServer struct {
	user *User
	http http.Client
}

func newKeyServer(c *Client) (*keyServer, error) {
	var trust tls.Config
	if path := c.conf.Get("ssl.client.truststore.location"); path != "" {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		certificates, err := keystore.ParseTrusted(data, c.conf.Get("ssl.client.truststore.password"))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		trust.RootCAs = x509.NewCertPool()
		for _, certificate := range certificates {
			trust.RootCAs.AddCert(certificate)
		}
	}
	return &keyServer{c.user, http.Client{Timeout: c.timeout, Transport: &http.Transport{TLSClientConfig: &trust}}}, nil
}

func (s *keyServer) decrypt(ctx context.Context, base *url.URL, info message) ([]byte, error) {
	query := url.Values{"eek_op": {"decrypt"}}
	if s.user.login == nil {
		query.Set("user.name", s.user.name)
	}
	if s.user.proxy != "" {
		query.Set("doAs", s.user.proxy)
	}
	body, err := json.Marshal(struct {
		Name     string `json:"name"`
		IV       []byte `json:"iv"`
		Material []byte `json:"material"`
	}{info.Text(5), info.Bytes(4), info.Bytes(3)})
	if err != nil {
		return nil, err
	}
	address := base.JoinPath("v1/keyversion", url.PathEscape(info.Text(6)), "_eek").String() + "?" + query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if s.user.login != nil {
		_, token, err := s.user.login.Start("HTTP", base.Hostname())
		if err != nil {
			return nil, err
		}
		request.Header.Set("Authorization", "Negotiate "+base64.StdEncoding.EncodeToString(token))
	}
	response, err := s.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close() //nolint:errcheck // It was only read.
	var reply struct {
		Material        string
		RemoteException struct{ Message string }
	}
	err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&reply)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s %s", response.Status, reply.RemoteException.Message)
	} else if err != nil {
		return nil, errMalformed
	}
	// Servers differ in the alphabet and the padding of base64.
	return base64.RawURLEncoding.DecodeString(strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(reply.Material))
}
