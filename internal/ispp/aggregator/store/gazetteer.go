package store

import (
	"context"
	"iter"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/database"
	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
)

const positionsSQL = `SELECT code, lat, lon FROM ispp.positions WHERE code = ANY($1)`

func scanPositions(rows pgx.Rows) (gazetteer.Positions, error) {
	positions := gazetteer.Positions{}
	var code string
	var point gazetteer.Point
	_, err := pgx.ForEachRow(rows, []any{&code, &point.Lat, &point.Lon}, func() error {
		positions[code] = point
		return nil
	})
	return positions, err
}

// Positions returns the positions of those postcodes, sectors and outcodes that the gazetteer has.
func (s *Store) Positions(ctx context.Context, codes []string) (gazetteer.Positions, error) {
	rows, err := s.pool.Query(ctx, positionsSQL, codes)
	if err != nil {
		return nil, wrap("read the gazetteer", err)
	}
	positions, err := scanPositions(rows)
	return positions, wrap("read the gazetteer", err)
}

// HasPositions reports whether any postcode, sector or outcode has been imported.
func (s *Store) HasPositions(ctx context.Context) (has bool, err error) {
	err = s.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM ispp.positions)`).Scan(&has)
	return has, wrap("read the gazetteer", err)
}

// Places returns the names of the outcodes that have a position.
func (s *Store) Places(ctx context.Context) ([]gazetteer.Entry, error) {
	places, err := database.Collect(ctx, s.pool,
		func(e *gazetteer.Entry) []any { return []any{&e.Code, &e.Town, &e.Region, &e.Country, &e.Lat, &e.Lon} },
		// The LIMIT leaves one way to join them: a look-up for each place, and never a scan of every postcode.
		`SELECT outcode, town, region, country, lat, lon FROM ispp.places, LATERAL (SELECT lat, lon FROM ispp.positions WHERE code = outcode LIMIT 1) centre`)
	return places, wrap("read places", err)
}

// ImportGazetteer adds entries to those held, all or none. Of two positions for a code the later wins.
func (s *Store) ImportGazetteer(ctx context.Context, entries iter.Seq2[gazetteer.Entry, error]) error {
	next, stop := iter.Pull2(entries)
	defer stop()
	// PostgreSQL would wrap a reader's error in words of its own.
	var unreadable error
	n := 0
	rows := pgx.CopyFromFunc(func() ([]any, error) {
		e, err, more := next()
		if unreadable = err; err != nil || !more {
			return nil, err
		}
		n++
		return []any{n, e.Code, e.IsPlace(), e.Lat, e.Lon, e.Town, e.Region, e.Country}, nil
	})
	err := s.revise(ctx, "gazetteer", func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `
			LOCK ispp.places IN SHARE ROW EXCLUSIVE MODE;
			SET LOCAL work_mem = '128MB'; SET LOCAL enable_seqscan = on; SET LOCAL enable_sort = on;
			CREATE TEMPORARY TABLE incoming (
				n integer, code text COLLATE "C", is_place boolean, lat float8, lon float8, town text, region text, country text
			) ON COMMIT DROP`); err != nil {
			return err
		}
		if _, err := tx.CopyFrom(ctx, pgx.Identifier{"incoming"},
			[]string{"n", "code", "is_place", "lat", "lon", "town", "region", "country"}, rows); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, mergeGazetteerSQL)
		return err
	})
	if unreadable != nil {
		return unreadable
	}
	return wrap("import the gazetteer", err)
}

const mergeGazetteerSQL = `
	INSERT INTO ispp.positions AS p
	SELECT DISTINCT ON (code) code, lat, lon, false FROM incoming WHERE NOT is_place ORDER BY code, n DESC
	ON CONFLICT (code) DO UPDATE SET lat = excluded.lat, lon = excluded.lon, derived = false
	WHERE p.derived OR (p.lat, p.lon) <> (excluded.lat, excluded.lon);

	INSERT INTO ispp.positions AS p
	SELECT coalesce(sector, outcode), round(avg(lat)::numeric, 5), round(avg(lon)::numeric, 5), true
	FROM (SELECT left(code, -2) AS sector, left(code, -4) AS outcode, lat, lon FROM ispp.positions WHERE code LIKE '% ___') postcodes
	GROUP BY GROUPING SETS (sector, outcode)
	ON CONFLICT (code) DO UPDATE SET lat = excluded.lat, lon = excluded.lon WHERE p.derived;

	DELETE FROM ispp.places WHERE outcode IN (SELECT code FROM incoming WHERE is_place);
	INSERT INTO ispp.places SELECT DISTINCT code, town, region, country FROM incoming WHERE is_place;

	ANALYZE ispp.positions, ispp.places`
