package ledger

import (
	"context"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/record"
)

// Now is the value of "through" that leaves out no version.
const Now = math.MaxInt64

const versionColumns = `id, coalesce(run_id, ''), sid, entity, key, remote_id, deleted, reported, echo, undecided, accepted`

func versionFields(v *record.Version) []any {
	return []any{&v.ID, &v.Run, &v.SID, &v.Entity, &v.Key, &v.RemoteID, &v.Deleted, &v.Reported, &v.Echo, &v.Undecided, &v.Accepted}
}

// Submitted returns each record's most recent version by effective date and sequence, by SID,
// among the versions numbered up to through. With nil sids it returns every subject's.
func (l *Ledger) Submitted(ctx context.Context, sids []string, through int64) (map[string]record.Submitted, error) {
	filter, args := "", []any{l.id, through}
	if sids != nil {
		filter, args = "AND sid = ANY ($3)", append(args, sids)
	}
	versions, err := collect(ctx, l.pool, versionFields, `
		SELECT DISTINCT ON (sid, entity, key) `+versionColumns+`
		FROM lodge.submitted WHERE scope_id = $1 AND id <= $2 `+filter+`
		ORDER BY sid DESC, entity DESC, key DESC, effective_date DESC, effective_seq DESC`, args...)
	submitted := map[string]record.Submitted{}
	for _, version := range slices.Backward(versions) {
		submitted[version.SID] = append(submitted[version.SID], version)
	}
	return submitted, wrap("load submitted data", err)
}

// Digests returns the sum of the digests of each subject's live versions, which is nil if one has
// none, and the number of the last version that it saw.
func (l *Ledger) Digests(ctx context.Context) (digests map[string]*record.Digest, through int64, err error) {
	rows, err := l.pool.Query(ctx, `
		SELECT sid, CASE WHEN every(deleted OR digest IS NOT NULL) THEN (sum(digest) FILTER (WHERE NOT deleted) % (1::bigint << 62))::bigint END, max(id)
		FROM (
			SELECT DISTINCT ON (sid, entity, key) sid, deleted, digest, id FROM lodge.submitted WHERE scope_id = $1
			ORDER BY sid DESC, entity DESC, key DESC, effective_date DESC, effective_seq DESC
		) AS latest GROUP BY sid`, l.id)
	if err != nil {
		return nil, 0, wrap("load digests", err)
	}
	var sid string
	var digest *record.Digest
	var last int64
	digests = map[string]*record.Digest{}
	_, err = pgx.ForEachRow(rows, []any{&sid, &digest, &last}, func() error {
		digests[sid], through, digest = digest, max(through, last), nil
		return nil
	})
	return digests, through, wrap("load digests", err)
}

// Links returns the SID that each root in the register is linked to. With nil remoteIDs it returns all.
func (l *Ledger) Links(ctx context.Context, remoteIDs []string) (map[string]string, error) {
	filter, args := "remote_id IS NOT NULL", []any{l.id}
	if remoteIDs != nil {
		filter, args = "remote_id = ANY ($2)", append(args, remoteIDs)
	}
	pairs, err := collect(ctx, l.pool, func(pair *[2]string) []any { return []any{&pair[0], &pair[1]} },
		`SELECT remote_id, sid FROM lodge.subjects WHERE scope_id = $1 AND `+filter, args...)
	links := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		links[pair[0]] = pair[1]
	}
	return links, wrap("load links", err)
}

// queueVersions appends versions, in order, and points each subject at its root's remote ID.
// The caller holds the subjects' rows. A version's date is never before its predecessor's, so a
// clock set back cannot hide it.
func (l *Ledger) queueVersions(batch *pgx.Batch, versions []record.Version) {
	if len(versions) == 0 {
		return
	}
	digests := make([]*record.Digest, len(versions))
	for i := range versions {
		digests[i] = versions[i].Digest()
	}
	batch.Queue(`
		WITH added AS (
			INSERT INTO lodge.submitted (scope_id, sid, entity, key, effective_date, effective_seq,
				deleted, remote_id, reported, echo, undecided, accepted, run_id, change_id, digest)
			SELECT $1, v.sid, v.entity, coalesce(v.key, ''), greatest(last.effective_date, today),
				CASE WHEN last.effective_date >= today THEN last.effective_seq ELSE 0 END
					+ row_number() OVER (PARTITION BY v.sid, v.entity, v.key ORDER BY v.n),
				coalesce(v.deleted, false), v.remote_id, v.reported, v.echo, v.undecided, v.accepted, v.run, v.change, v.digest
			FROM ROWS FROM (json_to_recordset($2) AS (sid text, entity text, key text, deleted boolean, remote_id text,
					reported json, echo json, undecided text[], accepted json, run text, change text), unnest($4::bigint[]))
				WITH ORDINALITY AS v (sid, entity, key, deleted, remote_id, reported, echo, undecided, accepted, run, change, digest, n)
			CROSS JOIN (SELECT (now() AT TIME ZONE 'Europe/London')::date AS today) AS clock
			LEFT JOIN LATERAL (
				SELECT effective_date, effective_seq FROM lodge.submitted s
				WHERE (s.scope_id, s.sid, s.entity, s.key) = ($1, v.sid, v.entity, coalesce(v.key, ''))
				ORDER BY effective_date DESC, effective_seq DESC LIMIT 1
			) AS last ON true
			ORDER BY v.n
			RETURNING id, sid, entity, deleted, remote_id
		)
		UPDATE lodge.subjects s SET remote_id = root.remote_id
		FROM (
			SELECT DISTINCT ON (sid) sid, CASE WHEN NOT deleted THEN remote_id END AS remote_id
			FROM added WHERE entity = $3 ORDER BY sid, id DESC
		) AS root
		WHERE s.scope_id = $1 AND s.sid = root.sid AND s.remote_id IS DISTINCT FROM root.remote_id`,
		l.id, versions, l.Root, digests)
}
