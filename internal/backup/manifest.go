// Package backup copies Lodge's tables to a file and back.
//
// The file is a ZIP archive: a manifest, and each table's rows as PostgreSQL's COPY writes them. It
// holds no SQL, since the migrations make the tables. So it needs none of PostgreSQL's programs, and
// suits any version of the server and any role.
package backup

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"
)

const (
	manifestName = "lodge-backup.json"
	// format rises when an older Lodge would misread the file.
	format = 1
)

// Manifest says what a backup holds.
type Manifest struct {
	Format int `json:"format"`
	// Lodge is the version that made it.
	Lodge   string    `json:"lodge"`
	TakenAt time.Time `json:"taken_at"`
	Parts   []Part    `json:"parts"`
	// Schedules are kept for the caller, as they are Temporal's and in no table.
	Schedules json.RawMessage `json:"schedules,omitempty"`
}

// Part is one schema, at one version of its migrations.
type Part struct {
	Schema  string  `json:"schema"`
	Version int64   `json:"version"`
	Tables  []Table `json:"tables"`
	// Sequences gives the next value of each.
	Sequences map[string]int64 `json:"sequences"`
}

// Table is one table's shape and size. Columns leaves out those that are generated.
type Table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Types   []string `json:"types"`
	Rows    int64    `json:"rows"`
}

func (p *Part) fileOf(t *Table) string { return p.Schema + "/" + t.Name + ".tsv" }

// Rows counts the rows of every table.
func (m *Manifest) Rows() (n int64) {
	for _, part := range m.Parts {
		for _, table := range part.Tables {
			n += table.Rows
		}
	}
	return n
}

// A Refusal says why a backup or a restore was not begun, and what to do about it.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

func (m *Manifest) tooNew() error {
	return refuse("it was made by Lodge %s, which is newer than this one; restore it with that version or a later one", m.Lodge)
}

// Backup is a file that has been read through and found whole.
type Backup struct {
	Manifest
	files fs.FS
}

// Open checks every part of a backup against its checksum.
func Open(file io.ReaderAt, size int64) (*Backup, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, damaged(err)
	}
	b := &Backup{files: archive}
	manifest, err := fs.ReadFile(archive, manifestName)
	if err != nil {
		return nil, damaged(err)
	}
	// A later format may not decode, but will still say which it is.
	err = json.Unmarshal(manifest, &b.Manifest)
	switch {
	case b.Format > format:
		return nil, b.tooNew()
	case err != nil:
		return nil, damaged(err)
	case len(b.Parts) == 0:
		return nil, damaged(errors.New("it lists no tables"))
	}
	for _, part := range b.Parts {
		for _, table := range part.Tables {
			if err := b.readThrough(part.fileOf(&table)); err != nil {
				return nil, damaged(fmt.Errorf("table %s: %w", table.Name, err))
			}
		}
	}
	return b, nil
}

func (b *Backup) readThrough(name string) error {
	rows, err := b.files.Open(name)
	if err != nil {
		return err
	}
	defer rows.Close()
	_, err = io.Copy(io.Discard, rows)
	return err
}

func damaged(cause error) error {
	return refuse("it is damaged, or was not made by `lodge backup` (%v); use another copy", cause)
}
