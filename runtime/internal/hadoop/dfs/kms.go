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

	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopconf"
	"github.com/flumec/flumec/runtime/internal/security/keystore"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
)

// In an encryption zone the client encrypts each file under a key of its own. The
// namenode has that key only encrypted, and a key server, Hadoop's KMS, decrypts it.

const maxKeyReply = 1 << 20

// ErrKeyServer is wrapped by a failure to get the key of a file in an encryption zone.
var ErrKeyServer = errors.New("no key from the key server")

// fileKeyStream returns a file's key stream from an offset on, or nil if it is not encrypted.
func (c *Client) fileKeyStream(ctx context.Context, encryption *fileEncryption, offset int64) (cipher.Stream, error) {
	if encryption == nil {
		return nil, nil
	}
	if encryption.suite != aesCTR {
		return nil, errors.New("the encryption zone's cipher is not AES/CTR/NoPadding")
	}
	defaults, err := c.serverDefaults(ctx)
	if err != nil {
		return nil, err
	}
	provider := defaults.keyServerURL
	if provider == "" || c.conf.Is("dfs.client.ignore.namenode.default.kms.uri", "true") {
		provider = c.conf.Get("hadoop.security.key.provider.path", "dfs.encryption.key.provider.uri")
	}
	key, err := c.decryptKey(ctx, provider, encryption)
	if err != nil {
		// Only the cause's text is kept, or a missing trust store would pass for a missing file.
		return nil, fmt.Errorf("%w %s: %s", ErrKeyServer, provider, err.Error())
	}
	return newCTR(key, encryption.iv, offset)
}

// decryptKey asks each host of kms://https@host1;host2:9600/kms in turn.
func (c *Client) decryptKey(ctx context.Context, provider string, encryption *fileEncryption) (key []byte, err error) {
	u := filesystem.ParseURL(provider)
	scheme, authority, _ := strings.Cut(u.Authority, "@")
	hosts, port, hasPort := strings.Cut(authority, ":")
	if u.Scheme != "kms" || !hasPort {
		return nil, errors.New("its address must be like kms://https@host:9600/kms")
	}
	server, err := c.keyServer()
	if err != nil {
		return nil, err
	}
	for host := range strings.SplitSeq(hosts, ";") {
		base := &url.URL{Scheme: scheme, Host: host + ":" + port, Path: u.Path}
		key, err = server.decrypt(ctx, base, encryption)
		if err == nil {
			return key, nil
		}
	}
	return nil, err
}

// keyServer is a client of Hadoop's KMS.
type keyServer struct {
	user *User
	http http.Client
}

func newKeyServer(c *Client) (*keyServer, error) {
	roots, err := readTrustStore(c.conf)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	return &keyServer{user: c.user, http: http.Client{Timeout: c.timeout, Transport: transport}}, nil
}

// readTrustStore returns nil, which stands for the system's authorities, if ssl-client.xml names none.
func readTrustStore(conf *hadoopconf.Conf) (*x509.CertPool, error) {
	path := conf.Get("ssl.client.truststore.location")
	if path == "" {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	certificates, err := keystore.ParseTrusted(data, conf.Get("ssl.client.truststore.password"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	roots := x509.NewCertPool()
	for _, certificate := range certificates {
		roots.AddCert(certificate)
	}
	return roots, nil
}

func (s *keyServer) decrypt(ctx context.Context, base *url.URL, encryption *fileEncryption) ([]byte, error) {
	request, err := s.newDecryptRequest(ctx, base, encryption)
	if err != nil {
		return nil, err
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
	// A refusal need not be JSON, so the status is looked at first.
	err = json.NewDecoder(io.LimitReader(response.Body, maxKeyReply)).Decode(&reply)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s %s", response.Status, reply.RemoteException.Message)
	}
	if err != nil {
		return nil, errMalformed
	}
	// Servers differ in the alphabet and the padding of base64.
	material := strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(reply.Material)
	return base64.RawURLEncoding.DecodeString(material)
}

func (s *keyServer) newDecryptRequest(ctx context.Context, base *url.URL, encryption *fileEncryption) (*http.Request, error) {
	query := url.Values{"eek_op": {"decrypt"}}
	if s.user.login == nil {
		query.Set("user.name", s.user.name)
	}
	if s.user.proxy != "" {
		query.Set("doAs", s.user.proxy)
	}
	address := base.JoinPath("v1/keyversion", url.PathEscape(encryption.keyVersion), "_eek").String() + "?" + query.Encode()

	body, err := json.Marshal(struct {
		Name     string `json:"name"`
		IV       []byte `json:"iv"`
		Material []byte `json:"material"`
	}{Name: encryption.keyName, IV: encryption.iv, Material: encryption.encryptedKey})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if s.user.login != nil {
		_, ticket, err := s.user.login.Start("HTTP", base.Hostname())
		if err != nil {
			return nil, err
		}
		request.Header.Set("Authorization", "Negotiate "+base64.StdEncoding.EncodeToString(ticket))
	}
	return request, nil
}
