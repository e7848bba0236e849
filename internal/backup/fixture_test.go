package backup_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"net/url"
	"testing"
	"testing/fstest"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/backup"
	"github.com/lodge/lodge/internal/database"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/register/registertest"
	"github.com/lodge/lodge/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// toy returns a schema at version 1 or 2. The table that refers to the other sorts before it.
func toy(version int) database.Schema {
	files := fstest.MapFS{}
	for i, sql := range []string{`
		CREATE SCHEMA toy;
		CREATE TABLE toy.salt AS SELECT gen_random_uuid() AS salt;
		CREATE TABLE toy.owners (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text, shout text GENERATED ALWAYS AS (upper(name)) STORED);
		CREATE TABLE toy.items (owner bigint REFERENCES toy.owners, body bytea, at timestamptz, size float8, tags text[], detail json);`,
		`ALTER TABLE toy.owners RENAME name TO title;`,
	}[:version] {
		files[fmt.Sprintf("migrations/%05d_toy.sql", i+1)] = &fstest.MapFile{Data: []byte("-- +goose Up\n" + sql)}
	}
	return database.Schema{Name: "toy", Files: files, InUse: `SELECT EXISTS (SELECT FROM toy.owners)`}
}

const toyRows = `
	INSERT INTO toy.owners (name) VALUES (E'tab\there\nline \\N é'), (E'\\.'), (''), (NULL), ('deleted');
	DELETE FROM toy.owners WHERE name = 'deleted';
	INSERT INTO toy.items VALUES (1, '\x00ff5c0a', '2026-02-03 04:05:06.789012+01', 0.1::float8 + 0.2, '{"a,b",NULL}', '{"b": 1,  "a": "\n"}'),
		(2, NULL, '-infinity', NULL, '{}', NULL)`

const toyContent = `SELECT concat((SELECT salt FROM toy.salt), (SELECT array_agg(o ORDER BY id) FROM toy.owners o), (SELECT array_agg(i ORDER BY owner) FROM toy.items i))`

// A db is a database that nothing stays connected to.
type db struct {
	t   *testing.T
	url string
}

func newDB(t *testing.T) db { return db{t, testenv.Database(t)} }

// asOrdinaryOwner gives the database to a new role that is no superuser, as on an outside server.
func (d db) asOrdinaryOwner() db {
	d.t.Helper()
	name := d.query(`SELECT current_database()`)
	d.exec(fmt.Sprintf(`CREATE ROLE %[1]s LOGIN PASSWORD 'test'; ALTER DATABASE %[1]s OWNER TO %[1]s`, name))
	address, err := url.Parse(d.url)
	must(d.t, err)
	address.User = url.UserPassword(name, "test")
	return db{d.t, address.String()}
}

func newToy(t *testing.T, version int) db {
	d := newDB(t)
	d.migrate(toy(1))
	d.exec(toyRows)
	d.migrate(toy(version))
	return d
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (d db) migrate(schema database.Schema) {
	d.t.Helper()
	pool, err := database.Connect(d.t.Context(), d.url, schema)
	must(d.t, err)
	pool.Close()
}

func (d db) connect() *pgx.Conn {
	d.t.Helper()
	conn, err := pgx.Connect(d.t.Context(), d.url)
	must(d.t, err)
	return conn
}

func (d db) exec(sql string) {
	d.t.Helper()
	conn := d.connect()
	defer conn.Close(d.t.Context())
	_, err := conn.Exec(d.t.Context(), sql)
	must(d.t, err)
}

func (d db) query(sql string) (value string) {
	d.t.Helper()
	conn := d.connect()
	defer conn.Close(d.t.Context())
	must(d.t, conn.QueryRow(d.t.Context(), sql).Scan(&value))
	return value
}

func (d db) want(sql, want string) {
	d.t.Helper()
	if got := d.query(sql); got != want {
		d.t.Errorf("%s\n got %s\nwant %s", sql, got, want)
	}
}

func (d db) backUp(schemas ...database.Schema) []byte {
	d.t.Helper()
	var file bytes.Buffer
	must(d.t, backup.Write(d.t.Context(), &file, d.url, schemas, &backup.Manifest{Lodge: "test"}))
	return file.Bytes()
}

func (d db) restore(file []byte, schemas ...database.Schema) (*backup.Restored, error) {
	b, err := backup.Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, err
	}
	return b.Restore(d.t.Context(), d.url, schemas)
}

func (d db) mustRestore(file []byte, schemas ...database.Schema) *backup.Restored {
	d.t.Helper()
	restored, err := d.restore(file, schemas...)
	must(d.t, err)
	return restored
}

func contents(t *testing.T, file []byte) fstest.MapFS {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	must(t, err)
	files := fstest.MapFS{}
	for _, f := range archive.File {
		content, err := fs.ReadFile(archive, f.Name)
		must(t, err)
		files[f.Name] = &fstest.MapFile{Data: content}
	}
	return files
}

// edited returns a backup with some text replaced in one of its files, and checksums to match.
func edited(t *testing.T, file []byte, name, old, replacement string) []byte {
	t.Helper()
	files := contents(t, file)
	if !bytes.Contains(files[name].Data, []byte(old)) {
		t.Fatalf("%s has no %q", name, old)
	}
	files[name].Data = bytes.Replace(files[name].Data, []byte(old), []byte(replacement), 1)
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	must(t, w.AddFS(files))
	must(t, w.Close())
	return out.Bytes()
}

func ledgerOf(t *testing.T, w *registertest.World) db { return db{t, w.Pool.Config().ConnString()} }

// restoreLedger gives the world a new ledger from a backup, which is taken to be of this world's Register.
func restoreLedger(t *testing.T, w *registertest.World, file []byte) *backup.Restored {
	t.Helper()
	w.LoseLedger()
	w.Pool.Close()
	d := ledgerOf(t, w)
	restored := d.mustRestore(file, ledger.Schema)
	d.exec(`UPDATE lodge.scopes SET host = '` + w.Engine.Ledger.Host + `'`)
	pool, err := ledger.Connect(t.Context(), d.url)
	must(t, err)
	t.Cleanup(pool.Close)
	w.Pool = pool
	w.Restart()
	return restored
}
