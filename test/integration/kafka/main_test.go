//go:build integration && unix

// Package kafka tests compiled agents against real brokers, and beside real Flumes.
package kafka

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/certs"
	"github.com/flumec/flumec/internal/harness"
)

// lasting is a test whose cleanups and folders last until all tests are over.
type lasting struct{ testing.TB }

var (
	lastingDir      string
	lastingCleanups []func()
)

func (lasting) Cleanup(f func()) { lastingCleanups = append(lastingCleanups, f) }
func (lasting) Failed() bool     { return false }

func (l lasting) TempDir() string {
	dir, err := os.MkdirTemp(lastingDir, "")
	must(l, err)
	return dir
}

func TestMain(m *testing.M) {
	var err error
	if lastingDir, err = os.MkdirTemp("", "flumec-kafka"); err != nil {
		panic(err)
	}
	m.Run()
	for _, cleanup := range slices.Backward(lastingCleanups) {
		cleanup()
	}
	_ = os.RemoveAll(lastingDir)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// server is a process that can be started again.
type server struct {
	*harness.Process
	script, ready string
	options       harness.Options
}

func (s *server) start(t testing.TB) *server {
	s.Process = harness.Start(t, harness.Script(s.script), s.options)
	return s
}

// wait allows for several JVMs that start together on a busy machine.
func (s *server) wait() {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline) && !s.Exited() && !strings.Contains(s.Log(), s.ready); {
		time.Sleep(100 * time.Millisecond)
	}
	s.WaitLog(s.ready)
}

// fetchJars keeps a first download out of the time that a server has to start.
func fetchJars(t testing.TB, name string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(harness.Script("jars"), name)
	cmd.Stderr = &stderr
	dir, err := cmd.Output()
	if err != nil {
		t.Fatalf("fetching %s: %v\n%s", name, err, &stderr)
	}
	return string(dir[strings.IndexByte(string(dir), '/') : len(dir)-1])
}

func newBroker(t testing.TB, port, controller int, settings ...string) *server {
	fetchJars(t, "kafka")
	args := append([]string{t.TempDir(), strconv.Itoa(port), strconv.Itoa(controller)}, settings...)
	return &server{script: "kafka", ready: "Kafka Server started", options: harness.Options{Args: args}}
}

// secured is the broker that most tests share, with every kind of listener.
type secured struct {
	cluster
	ssl, sasl, saslSSL string
	misnamed           string // has TLS, with a certificate for another host
	certs              *certs.Set
	kdc                kdc
}

var (
	sharedOnce sync.Once
	shared     *secured
)

// sharedBroker marks the test as parallel, and returns the broker.
func sharedBroker(test *testing.T) secured {
	test.Parallel()
	sharedOnce.Do(func() {
		t := lasting{test}
		s := &secured{certs: certs.New(t), kdc: newKDC(t, brokersRealm, "kafka/localhost", "flume", "rotating")}
		elsewhere := s.certs.Issue(t, &x509.Certificate{Subject: pkix.Name{CommonName: "elsewhere.test"}, DNSNames: []string{"elsewhere.test"}})

		plain, ssl, sasl, both, misnamed := harness.FreePort(t), harness.FreePort(t), harness.FreePort(t), harness.FreePort(t), harness.FreePort(t)
		broker := newBroker(t, plain, harness.FreePort(t),
			"ssl.keystore.location="+s.certs.Server.JKS, "ssl.keystore.password="+certs.Password,
			"ssl.truststore.location="+s.certs.Trust.JKS, "ssl.truststore.password="+certs.Password,
			"listener.name.other.ssl.keystore.location="+elsewhere.JKS, "connections.max.reauth.ms=3000",
			"sasl.kerberos.principal.to.local.rules=RULE:[1:$1],DEFAULT", "super.users=User:ANONYMOUS",
			"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer", "allow.everyone.if.no.acl.found=true")
		broker.options.Env = []string{fmt.Sprintf("KAFKA_SECURE_PORTS=%d %d %d %d", ssl, sasl, both, misnamed), "KDC_DIR=" + s.kdc.dir}
		s.misnamed = fmt.Sprint("localhost:", misnamed)
		broker.start(t).wait()
		s.address, s.ssl = loopback(plain), fmt.Sprint("localhost:", ssl)
		s.sasl, s.saslSSL = fmt.Sprint("localhost:", sasl), fmt.Sprint("localhost:", both)
		shared = s
	})
	if shared == nil {
		test.Fatal("the shared broker did not start")
	}
	s := *shared
	s.t = test
	s.kdc.t = test
	return s
}

// oldCluster is Kafka 1.1, under a chroot of its ZooKeeper.
type oldCluster struct {
	cluster
	zooKeeper, connect string
	broker             *server
}

// newOldCluster starts ZooKeeper, and leaves the broker to the caller.
func newOldCluster(t *testing.T, settings ...string) *oldCluster {
	port, zooKeeperPort := harness.FreePort(t), harness.FreePort(t)
	harness.StartZooKeeper(t, zooKeeperPort)
	c := &oldCluster{cluster: cluster{t, loopback(port)}, zooKeeper: loopback(zooKeeperPort), connect: loopback(zooKeeperPort) + "/kafka"}
	args := append([]string{t.TempDir(), strconv.Itoa(port), c.connect}, settings...)
	c.broker = &server{script: "kafka-old", ready: "[KafkaServer id=1] started", options: harness.Options{Args: args}}
	return c
}

// threeBrokers starts a cluster in which any one node may die. Node n is nodes[n-1].
func threeBrokers(t *testing.T) (c cluster, nodes []*server) {
	var addresses, voters []string
	var ports, controllers []int
	for id := 1; id <= 3; id++ {
		ports, controllers = append(ports, harness.FreePort(t)), append(controllers, harness.FreePort(t))
		addresses, voters = append(addresses, loopback(ports[id-1])), append(voters, fmt.Sprintf("%d@%s", id, loopback(controllers[id-1])))
	}
	for i := range 3 {
		nodes = append(nodes, newBroker(t, ports[i], controllers[i], fmt.Sprint("node.id=", i+1),
			"controller.quorum.voters="+strings.Join(voters, ","), "offsets.topic.replication.factor=3", "min.insync.replicas=2",
			"broker.heartbeat.interval.ms=500", "broker.session.timeout.ms=5000").start(t))
	}
	for _, node := range nodes {
		node.wait()
	}
	return cluster{t, strings.Join(addresses, ",")}, nodes
}

// tool runs testdata/Tool.java against the cluster.
func (c cluster) tool(args ...string) {
	c.t.Helper()
	java := []string{"-XX:TieredStopAtLevel=1", "-cp", fetchJars(c.t, "kafka") + "/*", filepath.Join("testdata", "Tool.java"), c.address}
	if output, err := exec.Command("java", append(java, args...)...).CombinedOutput(); err != nil {
		c.t.Fatalf("%v\n%s", err, output)
	}
}
