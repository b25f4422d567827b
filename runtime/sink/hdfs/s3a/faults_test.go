package s3a

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/channel/file/jceks"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/hadoop/dfs/dfstest"
	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopfs"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/sink"
)

const fixtures = "../../../../test/fixtures/"

// site writes core-site.xml from key=value pairs, which follow fs.s3a. unless they begin with hadoop.
// It also keeps the host's own credentials, and its metadata service, out of the test.
func site(t *testing.T, settings ...string) {
	text := "<configuration>"
	for _, s := range settings {
		key, value, _ := strings.Cut(s, "=")
		if !strings.HasPrefix(key, "hadoop.") {
			key = "fs.s3a." + key
		}
		text += `<property name="` + key + `" value="` + value + `"/>`
	}
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/core-site.xml", []byte(text+"</configuration>"), 0o666))
	t.Setenv("HADOOP_CONF_DIR", dir)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", "http://127.0.0.1:1")
}

// refusal returns the status and the code with which a request fails, or 0.
type refusal func(http.ResponseWriter, *http.Request) (status int, code string)

// start runs a store, and points the settings at it. It returns its address.
func start(t *testing.T, refuse refusal, settings ...string) (*mockStore, string) {
	m := &mockStore{objects: map[string]object{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, code := refuse(w, r)
		if status == 0 {
			m.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(status)
		_, _ = w.Write([]byte("<Error><Code>" + code + "</Code></Error>"))
	}))
	t.Cleanup(server.Close)
	site(t, append([]string{"endpoint=" + server.URL, "endpoint.region=test", "access.key=test", "secret.key=test"}, settings...)...)
	return m, server.Listener.Addr().String()
}

func never(http.ResponseWriter, *http.Request) (int, string) { return 0, "" }

func tryStore(state string, cipher channel.Cipher) (filesystem.FS, error) {
	env := sink.Env{Env: component.NewEnv(component.Sink, "k1", slog.New(slog.DiscardHandler), nil), Cipher: cipher}
	env.StateDir = func() (string, error) { return state, nil }
	return New(Config{}).Open(env, filesystem.ParseURL("s3a://logs/"), time.Minute)
}

func openStore(t *testing.T) filesystem.FS {
	t.Helper()
	s, err := tryStore(t.TempDir(), nil)
	must(t, err)
	return s
}

// send spools a file and uploads it.
func send(ctx context.Context, s filesystem.FS, name string) error {
	f, err := s.Create(ctx, name)
	if err != nil {
		return err
	}
	if err := errors.Join(f.Write(ctx, []byte("event")), f.Close(ctx)); err != nil {
		return err
	}
	return s.Rename(ctx, name, name)
}

func TestStoresWithoutConditionalWrites(t *testing.T) {
	for setting, status := range map[string]int{"create.conditional.enabled=false": http.StatusForbidden, "unset=": http.StatusNotImplemented} {
		start(t, func(_ http.ResponseWriter, r *http.Request) (int, string) {
			if r.Header.Get("If-None-Match") != "" {
				return status, "Refused"
			}
			return 0, ""
		}, setting)
		must(t, send(t.Context(), openStore(t), "s3a://logs/f"))
		if err := send(t.Context(), openStore(t), "s3a://logs/f"); !errors.Is(err, fs.ErrExist) {
			t.Errorf("%s: a second upload to the key gives %v", setting, err)
		}
	}
}

func TestOneFailedUploadBlocksNoOtherBucket(t *testing.T) {
	for bad, status := range map[string]int{"logs/bad": http.StatusBadRequest, "logs/busy": http.StatusServiceUnavailable, "old/x": http.StatusBadGateway} {
		start(t, func(_ http.ResponseWriter, r *http.Request) (int, string) {
			if strings.HasPrefix(r.URL.Path, "/"+bad) {
				return status, "Refused"
			}
			return 0, ""
		})
		s := openStore(t)
		if send(t.Context(), s, "s3a://"+bad+"/1") == nil {
			t.Fatal("the upload was not refused")
		}
		if _, err := s.Create(t.Context(), "s3a://"+bad+"/2"); strings.HasPrefix(bad, "logs") && !s.Confined(err) {
			t.Errorf("the next file in %s gives %v", bad, err)
		}
		must(t, send(t.Context(), s, "s3a://logs/good/1"))
	}
}

func TestNoFileIsBegunDuringAnOutage(t *testing.T) {
	start(t, func(http.ResponseWriter, *http.Request) (int, string) {
		return http.StatusServiceUnavailable, "SlowDown"
	})
	s := openStore(t)
	for i := range outageFolders {
		if send(t.Context(), s, "s3a://logs/"+strings.Repeat("x", i+1)+"/f") == nil {
			t.Fatal("the upload was not refused")
		}
	}
	if _, err := s.Create(t.Context(), "s3a://logs/new/f"); err == nil {
		t.Error("the spool goes on growing")
	}
}

func TestAFileFollowsTheCorrectionOfItsBucket(t *testing.T) {
	m, _ := start(t, func(_ http.ResponseWriter, r *http.Request) (int, string) {
		if strings.HasPrefix(r.URL.Path, "/typo/") {
			return http.StatusNotFound, "NoSuchBucket"
		}
		return 0, ""
	})
	must(t, send(t.Context(), openStore(t), "s3a://typo/f"))
	if m.objects["/logs/f"].content != "event" {
		t.Errorf("the store holds %v", m.objects)
	}
}

func TestTheRegionIsCorrected(t *testing.T) {
	start(t, func(w http.ResponseWriter, r *http.Request) (int, string) {
		if !strings.Contains(r.Header.Get("Authorization"), "/right/s3/") {
			w.Header().Set("X-Amz-Bucket-Region", "right")
			return http.StatusMovedPermanently, "PermanentRedirect"
		}
		return 0, ""
	}, "endpoint.region=")
	t.Setenv("AWS_REGION", "wrong")
	must(t, send(t.Context(), openStore(t), "s3a://logs/f"))
}

// viaProxy returns the settings under which the server at address is the proxy of store.invalid.
func viaProxy(address string) []string {
	host, port, _ := net.SplitHostPort(address)
	return []string{"endpoint=http://store.invalid", "endpoint.region=test", "proxy.host=" + host, "proxy.port=" + port}
}

func TestWhereTheBucketIsNamed(t *testing.T) {
	for style, key := range map[string]string{"true": "/logs/f", "false": "/f", "": "/f"} {
		m, address := start(t, never)
		site(t, append(viaProxy(address), "access.key=test", "secret.key=test", "path.style.access="+style)...)
		s := openStore(t)
		must(t, send(t.Context(), s, "s3a://logs/f"))
		if m.objects[key].content != "event" {
			t.Errorf("%q: the store holds %v", style, m.objects)
		}
		better := s.(*store).bucket("logs").link.corrected(&net.DNSError{Name: "logs.store.invalid", IsNotFound: true})
		if fallsBack := better != nil && better.options.BucketLookup == minio.BucketLookupPath; fallsBack != (style == "") {
			t.Errorf("%q: falling back to a path is %v", style, fallsBack)
		}
	}
}

func TestARolesCredentialsGoPastTheProxy(t *testing.T) {
	role := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"AccessKeyId":"role","SecretAccessKey":"secret","Expiration":"2999-01-01T00:00:00Z"}`))
	}))
	defer role.Close()
	_, address := start(t, func(_ http.ResponseWriter, r *http.Request) (int, string) {
		if !strings.Contains(r.Header.Get("Authorization"), "Credential=role/") {
			return http.StatusForbidden, "AccessDenied"
		}
		return 0, ""
	})
	site(t, viaProxy(address)...)
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", role.URL)
	must(t, send(t.Context(), openStore(t), "s3a://logs/f"))
}

func TestOnlyTheNamedProvidersAreAsked(t *testing.T) {
	const simple, environment = "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider", "com.amazonaws.auth.EnvironmentVariableCredentialsProvider"
	for list, want := range map[string]string{
		"": "test", environment + "," + simple: "variable", simple + ",com.example.Vault": "", "com.example.SimpleAWSCredentialsProvider": "",
		"org.apache.hadoop.fs.s3a.auth.AssumedRoleCredentialProvider": "",
	} {
		start(t, func(_ http.ResponseWriter, r *http.Request) (int, string) {
			if !strings.Contains(r.Header.Get("Authorization"), "Credential="+want+"/") {
				return http.StatusForbidden, "AccessDenied"
			}
			return 0, ""
		}, "aws.credentials.provider="+list)
		t.Setenv("AWS_ACCESS_KEY_ID", "variable")
		t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
		s, err := tryStore(t.TempDir(), nil)
		if (err != nil) != (want == "") {
			t.Errorf("%q: %v", list, err)
		} else if err == nil {
			must(t, send(t.Context(), s, "s3a://logs/f"))
		}
	}
}

func TestSettingsFromAStoreInHDFS(t *testing.T) {
	namenode := dfstest.New(t, 1).Namenode(nil)
	start(t, func(_ http.ResponseWriter, r *http.Request) (int, string) {
		if r.Method == http.MethodPut && r.Header.Get("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id") != "alias/payroll" {
			return http.StatusForbidden, "AccessDenied"
		}
		return 0, ""
	}, "hadoop.security.credential.provider.path=jceks://hdfs@"+namenode+"/s3.jceks")
	t.Setenv("HADOOP_USER_NAME", "flume")
	s := openStore(t)
	const name = "s3a://logs/f"
	if err := send(t.Context(), s, name); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("with no store, the upload gives %v", err)
	}

	data, err := os.ReadFile(fixtures + "hdfs/s3-encryption.jceks")
	must(t, err)
	cluster, err := hadoopfs.Open(filesystem.ParseURL("hdfs://"+namenode), hadoopfs.Options{})
	must(t, err)
	defer cluster.Close()
	f, err := cluster.Create(t.Context(), "hdfs://"+namenode+"/s3.jceks")
	must(t, err)
	must(t, errors.Join(f.Write(t.Context(), data), f.Close(t.Context())))
	must(t, s.Rename(t.Context(), name, name))
}

func channelCipher(t *testing.T) channel.Cipher {
	cipher, err := jceks.New(jceks.Config{
		KeyStoreFile: fixtures + "keystore/secrets.jceks", KeyStorePasswordFile: fixtures + "keystore/store-password.txt",
	}).Cipher("key-0")
	must(t, err)
	return cipher
}

func TestTheSpoolIsEncryptedLikeItsChannel(t *testing.T) {
	m, _ := start(t, never)
	state := t.TempDir()
	s := openWith(t, state, channelCipher(t))
	for _, body := range []string{"card 1", "card 2"} {
		must(t, s.Write(t.Context(), &sink.Batch{Events: agenttest.Lines(body)}))
		must(t, s.Flush(t.Context()))
	}
	crashed := copyOf(t, state)
	must(t, s.Close(t.Context()))
	want := []string{"card 1\ncard 2\n"}
	if !slices.Equal(m.contents(), want) {
		t.Errorf("the store holds %q", m.contents())
	}

	sealed, _ := filepath.Glob(crashed + "/spool-1/*")
	for _, path := range append(sealed, crashed+"/in-use-files") {
		data, err := os.ReadFile(path)
		must(t, err)
		if strings.Contains(string(data), "card") {
			t.Errorf("%s shows an event", path)
		}
	}
	whole, err := os.ReadFile(sealed[0])
	must(t, err)
	for name, tail := range map[string][]byte{"a torn frame": whole[:20], "zeros": make([]byte, 100)} {
		clear(m.objects)
		state := copyOf(t, crashed)
		must(t, os.WriteFile(filepath.Join(state, "spool-1", filepath.Base(sealed[0])), slices.Concat(whole, tail), 0o600))

		// With no key the file must stay.
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if open(t, state).Close(ended) == nil {
			t.Errorf("%s: finished with no key", name)
		}
		must(t, openWith(t, state, channelCipher(t)).Close(t.Context()))
		if !slices.Equal(m.contents(), want) {
			t.Errorf("%s: the store holds %q", name, m.contents())
		}
	}
}

func TestAnEncryptedFileIsCutAndEnded(t *testing.T) {
	m, _ := start(t, never)
	ctx := t.Context()
	s, err := tryStore(t.TempDir(), channelCipher(t))
	must(t, err)
	const name = "s3a://logs/f"
	f, err := s.Create(ctx, name)
	must(t, err)
	must(t, errors.Join(f.Write(ctx, []byte("kept ")), f.Write(ctx, []byte("cut")), f.Close(ctx)))
	must(t, errors.Join(s.Truncate(ctx, name, 5), s.Append(ctx, name, []byte("end")), s.Rename(ctx, name, name)))
	if got := m.objects["/logs/f"].content; got != "kept end" {
		t.Errorf("the object is %q", got)
	}
}

func TestAPlainSpoolIsUploadedBehindAnEncryptedChannel(t *testing.T) {
	m, _ := start(t, never)
	must(t, openWith(t, copyOf(t, fixtures+"hdfs/state-1"), channelCipher(t)).Close(t.Context()))
	if got := m.contents(); !slices.Equal(got, []string{"first\nsecond\n\x00\x00\x00\x00"}) {
		t.Errorf("the store holds %q", got)
	}
}
