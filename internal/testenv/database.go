package testenv

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/embedded/loopback"
	"github.com/lodge/lodge/internal/embedded/postgres"
)

const databaseTimeout = 2 * time.Minute

// cluster is shared by the tests of one binary, and started by the first that needs it.
var cluster struct {
	once      sync.Once
	config    postgres.Config
	server    *postgres.Server
	err       error
	databases atomic.Int64
}

// Database returns the URL of a new, empty database in a real cluster. It is
// dropped when the test ends.
func Database(t testing.TB) string {
	t.Helper()
	cluster.once.Do(func() { cluster.err = startCluster() })
	if cluster.err != nil {
		t.Fatalf("start the test cluster: %v", cluster.err)
	}
	name := fmt.Sprintf("test_%d", cluster.databases.Add(1))
	if err := administer("create database " + name + " template template0"); err != nil {
		t.Fatalf("create a test database: %v", err)
	}
	t.Cleanup(func() {
		if err := administer("drop database if exists " + name + " with (force)"); err != nil {
			t.Errorf("drop the test database: %v", err)
		}
	})
	return databaseURL(name)
}

func startCluster() error {
	dir, err := scratchDir()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), databaseTimeout)
	defer cancel()
	cluster.config = postgres.Config{Dir: filepath.Join(dir, "postgres"), Password: rand.Text(), Disposable: true}
	// Another test binary may take the port before the server listens on it.
	for {
		if cluster.config.Port, err = loopback.FreePort(); err != nil {
			return err
		}
		cluster.server, err = postgres.Start(ctx, cluster.config)
		if err == nil || loopback.IsFree(cluster.config.Port) {
			return err
		}
	}
}

func stopCluster() {
	if cluster.server != nil {
		cluster.server.Abort()
	}
}

func databaseURL(name string) string {
	return postgres.URL(cluster.config.Port, cluster.config.Password, name)
}

func administer(statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), databaseTimeout)
	defer cancel()
	conn, err := pgx.Connect(ctx, databaseURL(postgres.MaintenanceDatabase))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}
