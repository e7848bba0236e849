package backup_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lodge/lodge/internal/backup"
	"github.com/lodge/lodge/internal/database"
)

func TestValuesAndSequencesSurviveTwoRestores(t *testing.T) {
	t.Parallel()
	first, second, third := newToy(t, 1), newDB(t).asOrdinaryOwner(), newDB(t)
	want := first.query(toyContent)
	first.exec(`DO $$ BEGIN
		EXECUTE format('ALTER DATABASE %I SET datestyle = ''SQL, DMY''', current_database());
		EXECUTE format('ALTER DATABASE %I SET extra_float_digits = -3', current_database()); END $$`)
	second.mustRestore(first.backUp(toy(1)), toy(1))
	third.mustRestore(second.backUp(toy(1)), toy(1))

	third.want(toyContent, want)
	third.want(`INSERT INTO toy.owners (name) VALUES ('next') RETURNING id::text`, "6")
	third.want(`SELECT count(*)::text FROM pg_constraint WHERE contype = 'f'`, "1")
}

func TestAnOlderBackupIsMigratedAfterItIsRestored(t *testing.T) {
	t.Parallel()
	old, target := newToy(t, 1), newDB(t)
	file := old.backUp(toy(2))
	old.want(`SELECT max(version_id)::text FROM toy_migrations`, "1")
	target.migrate(toy(2)) // as any command would have
	target.mustRestore(file, toy(2))
	target.migrate(toy(2))
	target.want(`SELECT title FROM toy.owners WHERE id = 2`, `\.`)
	target.want(toyContent, old.query(toyContent))
}

// A hookedWriter calls hook before its first write.
type hookedWriter struct {
	bytes.Buffer
	hook func()
}

func (w *hookedWriter) Write(p []byte) (int, error) {
	w.hook()
	return w.Buffer.Write(p)
}

func TestABackupIsOfOneMomentAndHoldsUpNoWrite(t *testing.T) {
	t.Parallel()
	source, target := newToy(t, 1), newDB(t)
	// So large that the first table reaches the file before the second is read.
	source.exec(`INSERT INTO toy.items (owner, body) SELECT 3, convert_to(string_agg(md5(n || '` + rand.Text() + `'), ''), 'UTF8') FROM generate_series(1, 20000) n`)
	want := source.query(toyContent)
	file := &hookedWriter{hook: sync.OnceFunc(func() { source.exec(`DELETE FROM toy.items; DELETE FROM toy.owners`) })}
	must(t, backup.Write(t.Context(), file, source.url, []database.Schema{toy(1)}, &backup.Manifest{}))

	source.want(`SELECT count(*)::text FROM toy.owners`, "0")
	target.mustRestore(file.Bytes(), toy(1))
	if target.query(toyContent) != want {
		t.Error("the backup is not of the database as it was when it began")
	}
}

func TestAnUnusedDatabaseIsNotBackedUp(t *testing.T) {
	t.Parallel()
	d := newDB(t)
	for range 2 {
		if err := backup.Write(t.Context(), io.Discard, d.url, []database.Schema{toy(1)}, &backup.Manifest{}); !errors.Is(err, backup.ErrNothing) {
			t.Errorf("got %v, want ErrNothing", err)
		}
		d.migrate(toy(1))
	}
}

func TestARestoreRefusesADatabaseThatIsUsedOrOpen(t *testing.T) {
	t.Parallel()
	file := newToy(t, 1).backUp(toy(1))
	used := newToy(t, 2)
	before := used.query(toyContent)
	if _, err := used.restore(file, toy(2)); !errors.Is(err, backup.ErrNotEmpty) {
		t.Errorf("got %v, want ErrNotEmpty", err)
	}
	used.want(toyContent, before)

	open := newDB(t).asOrdinaryOwner()
	conn := open.connect()
	if _, err := open.restore(file, toy(1)); !errors.Is(err, backup.ErrConnected) {
		t.Errorf("got %v, want ErrConnected", err)
	}
	conn.Close(t.Context())
	open.mustRestore(file, toy(1))
}

func TestABadBackupRestoresNothing(t *testing.T) {
	t.Parallel()
	source, target := newToy(t, 1), newDB(t)
	file := source.backUp(toy(1))
	target.migrate(toy(1))
	before := target.query(toyContent)
	const manifest = "lodge-backup.json"
	for _, c := range []struct {
		name, says string
		file       []byte
	}{
		{"empty", "damaged", nil},
		{"cut short", "damaged", file[:len(file)-30]},
		{"a newer schema", "newer than this one", newToy(t, 2).backUp(toy(2))},
		{"a newer format", "newer than this one", edited(t, file, manifest, `"format":1`, `"format":2,"taken_at":5`)},
		{"an unknown schema", "newer than this one", edited(t, file, manifest, `"parts":[`, `"parts":[{"schema":"more","version":1},`)},
		{"a missing table", "damaged", edited(t, file, manifest, `"owners"`, `"others"`)},
		{"another shape", "table toy.owners", edited(t, file, manifest, `"id","name"`, `"id","label"`)},
		{"a missing row", "3 rows of 4", edited(t, file, "toy/owners.tsv", "3\t\n", "")},
		{"a bad value in the last table", "table toy.salt", edited(t, file, "toy/salt.tsv", "-", "?")},
		{"a broken reference", "foreign key", edited(t, file, "toy/items.tsv", "1\t", "9\t")},
	} {
		if _, err := target.restore(c.file, toy(1)); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, want an error that says %q", c.name, err, c.says)
		}
		target.want(toyContent, before)
	}
	target.mustRestore(file, toy(1))
	target.want(toyContent, source.query(toyContent))
}

func TestAChangedByteIsNoticedOrHarmless(t *testing.T) {
	t.Parallel()
	source := newToy(t, 1)
	file := source.backUp(toy(1))
	whole, err := backup.Open(bytes.NewReader(file), int64(len(file)))
	must(t, err)
	for i := range file {
		changed := slices.Clone(file)
		changed[i] ^= 0x10
		b, err := backup.Open(bytes.NewReader(changed), int64(len(changed)))
		if err == nil && (!reflect.DeepEqual(b.Manifest, whole.Manifest) || !reflect.DeepEqual(contents(t, changed), contents(t, file))) {
			t.Errorf("byte %d was changed unnoticed", i)
		}
	}
}

func TestSomebodyElsesTableIsLeftOut(t *testing.T) {
	t.Parallel()
	source := newToy(t, 1)
	source.exec(`CREATE TABLE toy."My copy" AS TABLE toy.owners`)
	if skipped := newDB(t).mustRestore(source.backUp(toy(1)), toy(1)).Skipped; !slices.Equal(skipped, []string{"toy.My copy"}) {
		t.Errorf("it skipped %q", skipped)
	}
}
