package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/grpc/codes"

	"github.com/lodge/lodge/internal/embedded/loopback"
	"github.com/lodge/lodge/internal/embedded/postgres"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/testenv"
)

func certificatePEM(der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

// issue writes NAME.crt and NAME.key, for the subject. With no authority, it makes one.
func (s *site) issue(name, subject string, authority *tls.Certificate, ips ...net.IP) *tls.Certificate {
	s.t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	s.must(err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: subject}, DNSNames: []string{subject}, IPAddresses: ips,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: authority == nil, BasicConstraintsValid: true,
	}
	if authority == nil {
		authority = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, key.Public(), authority.PrivateKey)
	s.must(err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	s.must(err)
	s.write(name+".crt", certificatePEM(der))
	s.write(name+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})))
	issued, err := tls.LoadX509KeyPair(filepath.Join(s.dir, name+".crt"), filepath.Join(s.dir, name+".key"))
	s.must(err)
	return &issued
}

// A temporalGate stands before Temporal's development server, which has neither TLS nor sign-in.
type temporalGate struct {
	*httptest.Server
	// key is the API key that it asks for, if any. Like Temporal, it lets anyone ask what the server is.
	key  atomic.Pointer[string]
	down atomic.Bool
}

func newTemporalGate(t *testing.T, temporal string) *temporalGate {
	g := &temporalGate{}
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: temporal})
	proxy.Transport, proxy.ErrorLog = transport, log.New(io.Discard, "", 0)
	g.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		refuse := func(code codes.Code) {
			w.Header().Set("Content-Type", "application/grpc")
			w.Header().Set("Grpc-Status", strconv.Itoa(int(code)))
			w.Header().Set("Grpc-Message", "Request refused.")
		}
		switch key := g.key.Load(); {
		case g.down.Load():
			refuse(codes.Unavailable)
		case key != nil && r.Header.Get("Authorization") != "Bearer "+*key && !strings.HasSuffix(r.URL.Path, "/GetSystemInfo"):
			refuse(codes.PermissionDenied)
		default:
			proxy.ServeHTTP(w, r)
		}
	}))
	g.EnableHTTP2, g.Config.ErrorLog = true, proxy.ErrorLog
	t.Cleanup(g.Close)
	return g
}

// A refusal is a change to good settings, and what a command must then say, in one line and with no secret.
type refusal struct {
	env  map[string]string
	says string
}

// wantRefusals runs the commands together, as some wait out a time limit.
func (s *site) wantRefusals(command, secret string, refusals []refusal) {
	s.t.Helper()
	good := s.env
	var started []*process
	for _, r := range refusals {
		s.env = maps.Clone(good)
		maps.Copy(s.env, r.env)
		started = append(started, s.start(command))
	}
	s.env = good
	for n, r := range refusals {
		if said := started[n].wait(1).stderr.String(); !strings.Contains(said, r.says) || strings.Count(said, "\n") != 1 || strings.Contains(said, secret) {
			s.t.Errorf("with %v it says %q, want one line with %q and no secret", r.env, said, r.says)
		}
	}
}

func TestTemporalIsReachedByMutualTLSAndAnAPIKey(t *testing.T) {
	t.Parallel()
	s := newSite(t, 2, sandbox.Options{})
	o := s.useOutsideServers()
	authority := s.issue("ca", "authority", nil)
	s.issue("client", "lodge", authority)
	s.issue("stranger", "stranger", nil)
	gate := newTemporalGate(t, o.server.temporalAddress)
	gate.TLS = &tls.Config{
		Certificates: []tls.Certificate{*s.issue("server", "temporal.example", authority)}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool(),
	}
	gate.TLS.ClientCAs.AddCert(authority.Leaf)
	gate.key.Store(new("hunter2-first"))
	gate.StartTLS()
	s.write("temporal.key", "hunter2-first\n")
	maps.Copy(s.env, map[string]string{
		"LODGE_TEMPORAL_ADDRESS": gate.Listener.Addr().String(), "LODGE_TEMPORAL_API_KEY_FILE": "temporal.key", "LODGE_TEMPORAL_TLS_SERVER_NAME": "temporal.example",
		"LODGE_TEMPORAL_TLS_CA_FILE": "ca.crt", "LODGE_TEMPORAL_TLS_CERT_FILE": "client.crt", "LODGE_TEMPORAL_TLS_KEY_FILE": "client.key",
	})

	s.wantRefusals("run", "hunter2", []refusal{
		{map[string]string{"LODGE_TEMPORAL_API_KEY": "hunter2-wrong"}, "check the API key"},
		{map[string]string{"LODGE_TEMPORAL_API_KEY_FILE": ""}, "check the API key"},
		{map[string]string{"LODGE_TEMPORAL_TLS_CA_FILE": "stranger.crt"}, "unknown authority"},
		{map[string]string{"LODGE_TEMPORAL_TLS_SERVER_NAME": "other.example"}, "not other.example"},
		{map[string]string{"LODGE_TEMPORAL_TLS_CERT_FILE": "", "LODGE_TEMPORAL_TLS_KEY_FILE": ""}, "temporal.tls"},
		{map[string]string{"LODGE_TEMPORAL_ADDRESS": o.server.temporalAddress}, "a server without TLS"},
	})
	if runs := s.listedRuns(); len(runs) != 0 {
		t.Errorf("the ledger has runs that Temporal never took: %+v", runs)
	}
	s.lodge(0, "run")
	waiting := s.runToProposals(0)

	// The key and the certificate are renewed under a worker that is up.
	worker := s.start("worker", "--monitor", "127.0.0.1:0", "--verbose").awaitReady()
	s.issue("client", "lodge", authority)
	s.write("temporal.key", "hunter2-second\n")
	gate.key.Store(new("hunter2-second"))
	gate.CloseClientConnections()
	o.signal(waiting.Run, "approve")
	o.awaitClosed(waiting.Run, "completed")
	s.checkInStep()
	if strings.Contains(worker.stderr.String(), "hunter2") {
		t.Errorf("the log holds the key:\n%s", &worker.stderr)
	}
}

// startCluster starts a PostgreSQL for a test to alter as it likes.
func startCluster(t *testing.T, password string) (config postgres.Config) {
	t.Helper()
	config = postgres.Config{Dir: filepath.Join(testenv.Dir(t), "postgres"), Password: password, Disposable: true}
	for {
		var err error
		if config.Port, err = loopback.FreePort(); err != nil {
			t.Fatal(err)
		}
		server, err := postgres.Start(t.Context(), config)
		if err == nil {
			t.Cleanup(server.Abort)
			return config
		} else if loopback.IsFree(config.Port) {
			t.Fatal(err)
		}
	}
}

func TestPostgreSQLIsReachedByMutualTLSAndAPasswordFile(t *testing.T) {
	t.Parallel()
	const password = "hunter2 +&@%/#"
	s, cluster := newSite(t, 2, sandbox.Options{}), startCluster(t, password)
	authority := s.issue("ca", "authority", nil)
	s.issue("server", "db.example", authority, net.IPv4(127, 0, 0, 1))
	s.issue("client", postgres.User, authority)
	s.issue("stranger", "stranger", nil)
	s.write("pg_hba.conf", "hostssl all all 127.0.0.1/32 scram-sha-256 clientcert=verify-full\n")
	s.write("postgresql.auto.conf", "ssl = on\nssl_ca_file = 'ca.crt'\n")
	info, err := os.Stat(cluster.Dir)
	s.must(err)
	for _, name := range []string{"ca.crt", "server.crt", "server.key", "pg_hba.conf", "postgresql.auto.conf"} {
		s.must(os.WriteFile(filepath.Join(cluster.Dir, name), []byte(s.read(name)), 0o600))
		s.must(os.Chown(filepath.Join(cluster.Dir, name), int(info.Sys().(*syscall.Stat_t).Uid), -1))
	}
	plain := postgres.URL(cluster.Port, password, postgres.MaintenanceDatabase)
	execSQL(t, plain, "SELECT pg_reload_conf()")
	testenv.Eventually(t, "PostgreSQL to insist on TLS", func() bool {
		conn, err := pgx.Connect(t.Context(), plain)
		return err != nil || conn.Close(t.Context()) != nil
	})

	s.write("database.password", password+"\r\n")
	address := func(host string) string { return fmt.Sprintf("postgres://lodge@%s:%d/postgres", host, cluster.Port) }
	s.env = map[string]string{
		"LODGE_DATABASE_URL": address("127.0.0.1"), "LODGE_DATABASE_PASSWORD_FILE": "database.password",
		"LODGE_DATABASE_TLS_CA_FILE": "ca.crt", "LODGE_DATABASE_TLS_CERT_FILE": "client.crt", "LODGE_DATABASE_TLS_KEY_FILE": "client.key",
	}
	s.wantRefusals("status", "hunter2", []refusal{
		{map[string]string{"LODGE_DATABASE_PASSWORD": "hunter2-wrong"}, "password authentication failed"},
		{map[string]string{"LODGE_DATABASE_TLS_CA_FILE": "stranger.crt"}, "unknown authority"},
		{map[string]string{"LODGE_DATABASE_URL": address("localhost")}, "not localhost"},
		{map[string]string{"LODGE_DATABASE_TLS_CERT_FILE": "", "LODGE_DATABASE_TLS_KEY_FILE": ""}, "requires a valid client certificate"},
	})
	s.lodge(0, "run")
	s.checkInStep()
}
