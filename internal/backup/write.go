package backup

import (
	"archive/zip"
	"compress/flate"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/database"
)

// ErrNothing reports a database that Lodge has not used. A backup of it would most likely be one of
// the wrong database, and might replace a good one.
const ErrNothing Refusal = "there is nothing to back up; check data_dir or database.url, and --config"

// Write copies the schemas as they stood at one moment, while work goes on. It changes nothing, and
// does not migrate them. The caller gives the manifest its Lodge and Schedules.
func Write(ctx context.Context, w io.Writer, url string, schemas []database.Schema, manifest *Manifest) error {
	conn, err := connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if used, err := inUse(ctx, conn, schemas); err != nil {
		return err
	} else if !used {
		return ErrNothing
	}
	parts, err := describeAll(ctx, conn, schemas)
	if err != nil {
		return err
	}
	return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(pgx.Tx) error {
		// A snapshot does not hide a migration, so these locks, which hold up nothing else, come before it.
		if _, err := conn.Exec(ctx, "LOCK "+tableNames(parts...)+" IN ACCESS SHARE MODE"); err != nil {
			return err
		}
		if err := conn.QueryRow(ctx, `SELECT now()`).Scan(&manifest.TakenAt); err != nil {
			return err
		}
		manifest.Format = format
		if manifest.Parts, err = describeAll(ctx, conn, schemas); err != nil {
			return err
		}
		return manifest.write(ctx, conn, w)
	})
}

func (m *Manifest) write(ctx context.Context, conn *pgx.Conn, w io.Writer) error {
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	create := func(name string) (io.Writer, error) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: m.TakenAt}
		header.SetMode(0o600)
		return archive.CreateHeader(header)
	}
	for _, part := range m.Parts {
		for i := range part.Tables {
			table := &part.Tables[i]
			file, err := create(part.fileOf(table))
			if err != nil {
				return err
			}
			copied, err := conn.PgConn().CopyTo(ctx, file, "COPY "+part.copyTarget(table)+" TO STDOUT")
			if err != nil {
				return fmt.Errorf("copy table %s: %w", table.Name, err)
			}
			table.Rows = copied.RowsAffected()
		}
	}
	file, err := create(manifestName)
	if err != nil {
		return err
	}
	if err := json.NewEncoder(file).Encode(m); err != nil {
		return err
	}
	return archive.Close()
}
