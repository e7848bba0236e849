package temporal

import (
	"crypto/rand"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/tools/common/schema"
	"go.temporal.io/server/tools/sql"

	"github.com/lodge/lodge/internal/embedded/loopback"
	"github.com/lodge/lodge/internal/embedded/postgres"
	"github.com/lodge/lodge/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A new database is loaded from the finished schema, and later upgraded by the
// history of changes. That is sound only while the two agree.
func TestAnUpgradedDatabaseMatchesANewOne(t *testing.T) {
	port, err := loopback.FreePort()
	must(t, err)
	config := Config{PostgresPort: port, PostgresPassword: rand.Text()}
	cluster, err := postgres.Start(t.Context(), postgres.Config{
		Dir: filepath.Join(testenv.Dir(t), "postgres"), Port: port, Password: config.PostgresPassword, Disposable: true,
	})
	must(t, err)
	defer cluster.Abort()
	logger := log.NewNoopLogger()

	for _, fresh := range []store{executionStore, visibilityStore} {
		t.Run(fresh.database, func(t *testing.T) {
			old := fresh
			old.database += "_old"
			must(t, postgres.EnsureDatabase(t.Context(), port, config.PostgresPassword, old.database))
			conn, err := sql.NewConnection(config.sql(old), logger)
			must(t, err)
			defer conn.Close()
			must(t, schema.NewSetupSchemaTask(conn, &schema.SetupConfig{InitialVersion: "0.0"}, logger).Run())
			must(t, schema.NewUpdateSchemaTask(conn, &schema.UpdateConfig{SchemaName: old.schema, TargetVersion: "1.5"}, logger).Run())

			must(t, old.prepare(t.Context(), config, logger))
			must(t, fresh.prepare(t.Context(), config, logger))
			if diff := cmp.Diff(describe(t, config, old), describe(t, config, fresh)); diff != "" {
				t.Errorf("(-upgraded +new):\n%s", diff)
			}
		})
	}
}

func describe(t *testing.T, config Config, s store) []string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), postgres.URL(config.PostgresPort, config.PostgresPassword, s.database))
	must(t, err)
	defer conn.Close(t.Context())
	// The server no longer uses this table, and no upgrade drops it.
	_, err = conn.Exec(t.Context(), "drop table if exists cluster_metadata")
	must(t, err)
	rows, _ := conn.Query(t.Context(), `
		select concat_ws(' ', table_name, column_name, data_type, character_maximum_length, is_nullable, generation_expression)
		from information_schema.columns where table_schema = 'public'
		union all select indexdef from pg_indexes where schemaname = 'public'
		union all select curr_version from schema_version
		order by 1`)
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	must(t, err)
	return lines
}
