package server_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/ispp/aggregator"
)

func TestRunningCopiesFollowADatabaseThatGoesBackInTime(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	other := s.copy()
	conn := must(pgx.Connect(t.Context(), s.database))(t)
	defer conn.Close(t.Context())

	s.Upload(s.sheffield, acorns("kept").done(), aggregator.Created)
	must(conn.Exec(t.Context(), `CREATE TABLE backup AS TABLE ispp.records`))(t)
	s.Upload(s.sheffield, acorns("kept").described("Edited").done(), aggregator.Updated)
	s.Upload(s.leeds, bees("lost").done(), aggregator.Created)
	other.finds("*", "kept lost")
	must(conn.Exec(t.Context(), `TRUNCATE ispp.records; INSERT INTO ispp.records TABLE backup`))(t)

	// One copy writes first, so that the other never sees the latest stamp fall.
	s.Upload(s.sheffield, acorns("kept").described("Edited").done(), aggregator.Updated)
	other.finds("*", "kept")
	other.Upload(s.leeds, bees("lost").done(), aggregator.Created)
	s.copy().finds("edited or bees", "kept lost")

	// Another aggregator's backup gives the same records other IDs.
	must(conn.Exec(t.Context(), `UPDATE ispp.salt SET salt = 'another'`))(t)
	s.Upload(s.leeds, bees("lost").described("Edited").done(), "INTERNAL_ERROR")
	contains(t, s.log.String(), "restart the server")
}
