package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lodge/lodge/internal/compare"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

// A survey is the source, submitted data and the register, brought together for planning.
type survey struct {
	*record.Situation
	notices   []record.Problem
	proposals ledger.Proposals
	// through is the last submitted version seen, and readAt when the read of the register began.
	through int64
	readAt  time.Time
}

// compare extracts the source and compares it with submitted data.
func (e *Engine) compare(ctx context.Context, session Session, request record.Request) (*survey, error) {
	s := &survey{}
	var extract record.Extract
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		extract, err = e.Extract(groupCtx, session, request.Period)
		return err
	})
	group.Go(func() (err error) {
		s.Situation, s.proposals, err = e.Ledger.Situation(groupCtx, request)
		if err == nil && session != nil {
			s.Suspects, err = e.Ledger.Suspects(groupCtx, request.Period)
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}

	s.Offline, s.Withdrawn, s.notices = session == nil, extract.Withdrawn, extract.Notices
	s.Subjects = compare.Subjects(e.Return.Schema(), extract, s.Submitted, request)
	for _, versions := range s.Submitted {
		for i := range versions {
			s.through = max(s.through, versions[i].ID)
		}
	}
	if slices.ContainsFunc(request.SIDs, s.Forgotten.Has) {
		return nil, &Stop{Failure, CodeUnknownSID, "that SID has been erased, so its rows are not read; `lodge forget SID --undo` reads them again"}
	}
	return s, checkSIDs(request, s.Covered())
}

func checkSIDs(request record.Request, subjects []*record.Subject) error {
	for _, sid := range request.SIDs {
		if !slices.ContainsFunc(subjects, func(subject *record.Subject) bool { return subject.SID == sid }) {
			return &Stop{Failure, CodeUnknownSID, fmt.Sprintf("the source%s has no SID %q; check it", request.Period.After(" for "), sid)}
		}
	}
	return nil
}

// Extract reads the source, applies overrides and validates. With a nil session it uses the code
// lists that were last read.
func (e *Engine) Extract(ctx context.Context, session Session, period record.Period) (record.Extract, error) {
	extract, err := e.readSource(ctx, period)
	if err != nil {
		return extract, err
	}
	overrides, err := e.Ledger.Overrides(ctx)
	if err != nil {
		return extract, err
	}
	applyOverrides(e.Return.Schema(), &extract, overrides)
	err = e.validate(ctx, session, &extract)
	return extract, err
}

func (e *Engine) validate(ctx context.Context, session Session, extract *record.Extract) (err error) {
	var reference []byte
	if session == nil {
		reference, err = e.Ledger.Reference(ctx)
	} else if reference, err = session.Reference(ctx); err == nil {
		err = e.Ledger.SaveReference(ctx, reference)
	}
	if err != nil {
		return err
	}
	return e.Return.Validate(extract, reference)
}

func (s *survey) observe(ctx context.Context, session Session) (err error) {
	s.readAt = time.Now()
	s.Observed, err = session.Observe(ctx, s.Situation)
	return err
}

func (e *Engine) plan(s *survey) *ledger.Plan {
	plan := e.Return.Plan(s.Situation)
	plan.Notices = slices.Concat(s.notices, plan.Notices)
	return &ledger.Plan{Plan: plan, Counts: compare.Count(e.Return.Schema(), plan.Subjects), Through: s.through, ReadAt: s.readAt}
}

// Preview is a plan that has not been stored.
type Preview struct {
	*ledger.Plan
	// Reads counts the requests that it took.
	Reads int
}

// Preview plans without storing or sending anything. Offline, it does not read the register.
func (e *Engine) Preview(ctx context.Context, request record.Request, offline bool) (Preview, error) {
	_, preview, err := e.preview(ctx, request, offline)
	return preview, err
}

func (e *Engine) preview(ctx context.Context, request record.Request, offline bool) (s *survey, preview Preview, err error) {
	var session Session
	if !offline {
		if session, err = e.Connect(); err != nil {
			return nil, preview, err
		}
	}
	if s, err = e.compare(ctx, session, request); err != nil {
		return nil, preview, err
	}
	if !offline {
		if err := s.observe(ctx, session); err != nil {
			return nil, preview, err
		}
		preview.Reads, _ = session.Requests()
	}
	preview.Plan = e.planCarrying(s)
	return s, preview, nil
}

// planCarrying gives each proposal the ID and the answer that it already has.
func (e *Engine) planCarrying(s *survey) *ledger.Plan {
	plan := e.plan(s)
	for i := range plan.Changes {
		s.proposals.Carry(&plan.Changes[i])
	}
	return plan
}

// Preflight checks that the credentials and the source can be read, and that it has the SIDs. If a
// run is waiting for approval, and so has something to lose by being superseded, it checks the register's URL too.
func (e *Engine) Preflight(ctx context.Context, request record.Request) error {
	session, err := e.Connect()
	if err != nil {
		return err
	}
	period := request.Period
	extract, err := e.readSource(ctx, period)
	if err != nil {
		return err
	}
	if len(request.SIDs) > 0 {
		submitted, err := e.Ledger.Submitted(ctx, request.SIDs, ledger.Now)
		if err != nil {
			return err
		}
		if err := checkSIDs(request, compare.Subjects(e.Return.Schema(), extract, submitted, request)); err != nil {
			return err
		}
	}
	runs, err := e.Ledger.Runs(ctx, 0)
	if err != nil || !slices.ContainsFunc(runs, func(r ledger.Run) bool { return r.Period == period && r.State == record.RunAwaitingApproval }) {
		return err
	}
	return session.Probe(ctx).VersionErr
}

func (e *Engine) readSource(ctx context.Context, period record.Period) (extract record.Extract, err error) {
	err = e.reading(ctx, func() (err error) {
		extract, err = e.Return.Extract(ctx, period)
		return err
	})
	if err != nil {
		return extract, err
	}
	forgotten, err := e.Ledger.Forgotten(ctx)
	dropForgotten(&extract, forgotten)
	return extract, err
}

// reading reads the source by the latest settings. If it cannot, the run fails.
func (e *Engine) reading(ctx context.Context, read func() error) error {
	_, err := e.Return.Reload()
	if err == nil {
		err = read()
	}
	if err != nil && ctx.Err() == nil {
		return &Stop{Failure, CodeSource, err.Error()}
	}
	return err
}
