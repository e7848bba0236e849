package temporal

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"go.temporal.io/server/common/log"
	versions "go.temporal.io/server/schema/postgresql/v12"
	"go.temporal.io/server/tools/common/schema"
	"go.temporal.io/server/tools/sql"

	"github.com/lodge/lodge/internal/embedded/postgres"
)

// store is one of Temporal's two databases.
type store struct {
	database    string
	schema      string
	version     string
	connections int
}

var (
	executionStore  = store{"temporal", "postgresql/v12/temporal", versions.Version, 10}
	visibilityStore = store{"temporal_visibility", "postgresql/v12/visibility", versions.VisibilityVersion, 4}
)

// prepare brings the database to the version that this server needs.
func (s store) prepare(ctx context.Context, c Config, logger log.Logger) error {
	if err := postgres.EnsureDatabase(ctx, c.PostgresPort, c.PostgresPassword, s.database); err != nil {
		return err
	}
	version, err := s.versionOrClear(ctx, c)
	if err == nil && version != s.version {
		err = s.migrate(c, version == "", logger)
	}
	if err != nil {
		return fmt.Errorf("prepare database %s: %w", s.database, err)
	}
	return nil
}

// versionOrClear returns the schema's version. Set-up records that last, so a
// database without one has never been used, and is cleared of any half-made tables.
func (s store) versionOrClear(ctx context.Context, c Config) (string, error) {
	conn, err := pgx.Connect(ctx, postgres.URL(c.PostgresPort, c.PostgresPassword, s.database))
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	var begun bool
	if err := conn.QueryRow(ctx, "select to_regclass('schema_version') is not null").Scan(&begun); err != nil || !begun {
		return "", err
	}
	var version string
	if err := conn.QueryRow(ctx, "select coalesce(max(curr_version), '') from schema_version").Scan(&version); err != nil || version != "" {
		return version, err
	}
	_, err = conn.Exec(ctx, "drop schema public cascade; create schema public")
	return "", err
}

func (s store) migrate(c Config, empty bool, logger log.Logger) error {
	// The server's first commit flushes these too, and a crash before it loses only what can be redone.
	connection := c.sql(s)
	connection.ConnectAttributes = map[string]string{"synchronous_commit": "off"}
	conn, err := sql.NewConnection(connection, logger)
	if err != nil {
		return err
	}
	defer conn.Close()
	if empty {
		// The finished schema loads faster than the history of changes that leads to it.
		return schema.NewSetupSchemaTask(conn, &schema.SetupConfig{SchemaName: s.schema, InitialVersion: s.version}, logger).Run()
	}
	return schema.NewUpdateSchemaTask(conn, &schema.UpdateConfig{DBName: s.database, SchemaName: s.schema}, logger).Run()
}
