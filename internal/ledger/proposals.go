package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/record"
)

// ProposalLife is how long a proposal waits for an answer. Silence never approves.
const ProposalLife = 14 * 24 * time.Hour

// CodeExpired marks a proposal that nobody answered in time.
const CodeExpired record.Code = "expired"

// A proposal is a change put to a person, which outlives the run that first planned it.
type proposal struct {
	id string
	record.Slot
	fingerprint string
	flags       []record.Flag
	state       record.State
}

// Proposals are those of one period that have not been carried out or overtaken, by fingerprint.
type Proposals map[string]proposal

// Proposals returns the period's open proposals.
func (l *Ledger) Proposals(ctx context.Context, period record.Period) (Proposals, error) {
	return l.proposals(ctx, l.pool, period)
}

func (l *Ledger) proposals(ctx context.Context, db querier, period record.Period) (Proposals, error) {
	open, err := collect(ctx, db, func(p *proposal) []any {
		return []any{&p.id, &p.SID, &p.Entity, &p.Key, &p.Kind, &p.Part, &p.fingerprint, &p.flags, &p.state}
	}, `
		SELECT id, sid, entity, key, kind, part, fingerprint, flags,
			CASE WHEN state <> 'rejected' AND expires_at <= now() THEN 'expired' ELSE state END
		FROM lodge.proposals WHERE scope_id = $1 AND period = $2 AND open`, l.id, period)
	proposals := make(Proposals, len(open))
	for _, p := range open {
		proposals[p.fingerprint] = p
	}
	return proposals, wrap("load proposals", err)
}

// States gives each proposal's state by its slot.
func (ps Proposals) States() map[record.Slot]record.State {
	states := make(map[record.Slot]record.State, len(ps))
	for _, p := range ps {
		states[p.Slot] = p.state
	}
	return states
}

// Carry gives a change that repeats an open proposal its ID and its answer so far, and reports
// whether it does. An approval lapses if the flags are no longer those that the person saw.
func (ps Proposals) Carry(change *record.Change) bool {
	if change.State != record.StateProposed {
		return false
	}
	p, ok := ps[change.Fingerprint()]
	if !ok || p.state == record.StateExpired {
		return false
	}
	change.ID = p.id
	if p.state == record.StateRejected || slices.Equal(p.flags, change.Flags) {
		change.State = p.state
	}
	return true
}

// enrol records the proposals among changes that are about to be stored. Other open proposals
// are closed if lapsed says that this plan would have repeated them had they still applied.
func (l *Ledger) enrol(ctx context.Context, tx pgx.Tx, period record.Period, changes []*Change, lapsed func(proposal) bool) error {
	open, err := l.proposals(ctx, tx, period)
	if err != nil {
		return err
	}
	var proposed []*Change
	var closing []string
	for _, c := range changes {
		if c.State != record.StateProposed || c.Seq != 0 {
			continue
		}
		if expired, ok := open[c.Content]; !open.Carry(&c.Change) && ok {
			closing = append(closing, expired.id)
		}
		delete(open, c.Content)
		c.Approved = c.State == record.StateApproved
		proposed = append(proposed, c)
	}
	for _, p := range open {
		if lapsed(p) {
			closing = append(closing, p.id)
		}
	}

	batch := &pgx.Batch{}
	if len(closing) > 0 {
		batch.Queue(`UPDATE lodge.proposals SET open = false WHERE id = ANY ($1)`, closing)
	}
	if len(proposed) > 0 {
		batch.Queue(`
			INSERT INTO lodge.proposals (id, scope_id, period, sid, entity, key, kind, part, fingerprint, flags, state, expires_at)
			SELECT id, $1, $2, sid, entity, coalesce(key, ''), kind, coalesce(part, ''), fingerprint, flags, state, now() + $4::interval
			FROM json_to_recordset($3) AS p (id text, sid text, entity text, key text, kind text, part text,
				fingerprint text, flags text[], state text)
			ON CONFLICT (id) DO UPDATE SET flags = excluded.flags, state = excluded.state`, l.id, period, proposed, ProposalLife)
	}
	return tx.SendBatch(ctx, batch).Close()
}

func expire(ctx context.Context, tx pgx.Tx, run string) error {
	_, err := tx.Exec(ctx, `
		UPDATE lodge.changes c SET state = 'expired', code = $2,
			message = 'Nobody answered in 14 days, so it was not sent. The next run proposes it again.'
		FROM lodge.proposals p WHERE c.run_id = $1 AND c.state = 'proposed' AND p.id = c.id AND p.expires_at <= now()`, run, CodeExpired)
	return err
}
