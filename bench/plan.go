package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/embedded/loopback"
	"github.com/lodge/lodge/internal/embedded/postgres"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
)

// planOffline sets the whole of `lodge plan --offline` beside a compare in SQL alone.
func planOffline(b *bench) {
	for _, n := range b.sizes(10_000, 100_000) {
		u := b.newUniversity(n, 0)
		u.run("run")
		db, url := b.newDatabase()
		get(db.Exec(b.ctx, fieldTables))
		u.copyFields(db, "submitted")
		changed := max(n/100, 1)
		u.amend(changed)
		u.copyFields(db, "extracted")
		get(db.Exec(b.ctx, `ALTER TABLE submitted ADD PRIMARY KEY (sid, record, field, effective_date, effective_seq)`))
		tables := u.copyTables(db)
		get(db.Exec(b.ctx, `VACUUM (FREEZE, ANALYZE)`))
		get(db.Exec(b.ctx, `CHECKPOINT`))

		theirs := b.median(func() result {
			began := time.Now()
			rows := get(pgx.CollectRows(get(db.Query(b.ctx, compareFields)), pgx.RowToMap))
			check(len(rows) == changed, "the SQL compare found %d differences, want %d", len(rows), changed)
			return result{took: time.Since(began)}
		})
		u.serve("Temporal address:", "worker") // the baseline's database is up too
		for _, from := range []string{"CSV", "PostgreSQL"} {
			if from == "PostgreSQL" {
				u.env = append(u.env, "LODGE_REGISTER_SOURCE_URL="+url)
				for _, table := range tables {
					u.env = append(u.env, fmt.Sprintf("LODGE_REGISTER_SOURCE_%s_QUERY=select * from %s", strings.ToUpper(table), table))
				}
			}
			ours := b.median(func() result { return u.run("plan", "--offline", "--json") })
			planned := ours.report()
			check(len(planned.Changes) == changed, "Lodge planned %d changes, want %d", len(planned.Changes), changed)
			b.add(row{fmt.Sprintf("`plan --offline`, %s trainees, 1%% changed, from %s", count(n), from), ours.String(),
				"One SQL compare: " + seconds(theirs.took), times(float64(theirs.took) / float64(ours.took))})
		}
		b.cleanUp()
	}
}

const fieldTables = `
	CREATE TABLE extracted (sid text COLLATE "C", record text COLLATE "C", field text COLLATE "C", value text COLLATE "C");
	CREATE TABLE submitted (LIKE extracted, effective_date date DEFAULT current_date, effective_seq integer DEFAULT 1);
	SET work_mem = '1GB'`

const compareFields = `
	SELECT sid, record, field, e.value AS reported, s.value AS submitted
	FROM extracted e FULL JOIN (
		SELECT DISTINCT ON (sid, record, field) sid, record, field, value FROM submitted
		ORDER BY sid DESC, record DESC, field DESC, effective_date DESC, effective_seq DESC
	) s USING (sid, record, field)
	WHERE e.value IS DISTINCT FROM s.value`

// newDatabase starts a durable cluster apart from Lodge's own.
func (b *bench) newDatabase() (*pgx.Conn, string) {
	config := postgres.Config{Dir: filepath.Join(b.tempDir(), "postgres"), Port: get(loopback.FreePort()), Password: rand.Text()}
	b.later(get(postgres.Start(b.ctx, config)).Abort)
	url := postgres.URL(config.Port, config.Password, postgres.MaintenanceDatabase)
	db := get(pgx.Connect(b.ctx, url))
	b.later(func() { _ = db.Close(b.ctx) })
	return db, url
}

// copyFields stores a row for each field that has a value.
func (u *university) copyFields(db *pgx.Conn, table string) {
	for trainees := range slices.Chunk(u.source, 5_000) {
		var rows [][]any
		for _, t := range trainees {
			for _, entity := range []record.Entity{fields.Student, fields.Degree, fields.Placement} {
				for _, values := range t.Records(entity) {
					for field, value := range values {
						rows = append(rows, []any{t.SID, string(entity) + values["urn"], field, value})
					}
				}
			}
		}
		get(db.CopyFrom(u.ctx, pgx.Identifier{table}, []string{"sid", "record", "field", "value"}, pgx.CopyFromRows(rows)))
	}
}

// copyTables makes a table of each of the source's files.
func (u *university) copyTables(db *pgx.Conn) []string {
	tables := []string{"trainees", "degrees", "placements"}
	for _, table := range tables {
		content := string(get(os.ReadFile(filepath.Join(u.dir, table+".csv"))))
		header, _, _ := strings.Cut(content, "\n")
		get(db.Exec(u.ctx, fmt.Sprintf(`CREATE TABLE %s ("%s" text)`, table, strings.ReplaceAll(header, ",", `" text, "`))))
		get(db.PgConn().CopyFrom(u.ctx, strings.NewReader(content), "COPY "+table+" FROM STDIN (FORMAT csv, HEADER)"))
	}
	return tables
}
