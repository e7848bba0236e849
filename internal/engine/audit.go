package engine

import (
	"context"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

// History returns what the ledger has on record of a subject, up to the end of asOf unless that is zero.
func (e *Engine) History(ctx context.Context, sid string, asOf time.Time) (*report.History, error) {
	var until *time.Time
	if !asOf.IsZero() {
		until = &asOf
	}
	trail, err := e.Ledger.Trail(ctx, sid, until)
	if err != nil {
		return nil, err
	}
	history := report.NewHistory(e.Return, sid, trail)
	if until != nil {
		history.AsOf = asOf.Format(time.DateOnly)
		return history, nil
	}
	facts, err := e.Ledger.Facts(ctx, []string{sid})
	history.Facts = facts[sid]
	return history, err
}

// Reports reads the source and the register, makes each of the return's reports for the period, and
// keeps them for LastReport. It sends nothing.
func (e *Engine) Reports(ctx context.Context, period record.Period) ([]*report.Document, error) {
	reporter, ok := e.Return.(report.Reporter)
	if !ok {
		return nil, RequestErrorf("the %s return has no reports", e.Ledger.Return)
	}
	session, err := e.Connect()
	if err != nil {
		return nil, err
	}
	s, err := e.compare(ctx, session, record.Request{Period: period})
	if err != nil {
		return nil, err
	}
	s.Everyone = true
	if err := s.observe(ctx, session); err != nil {
		return nil, err
	}
	plan := e.planCarrying(s).Plan
	if err := e.markRefused(ctx, period, plan.Changes); err != nil {
		return nil, err
	}
	documents := reporter.Reports(s.Situation, plan)
	for _, document := range documents {
		if err := e.Ledger.SaveSnapshot(ctx, period, snapshotName(document.Name), document, len(s.Forgotten)); err != nil {
			return nil, err
		}
		if err := e.Ledger.SaveSnapshot(ctx, period, excerptName(document.Name), document.Excerpt(), len(s.Forgotten)); err != nil {
			return nil, err
		}
	}
	return documents, nil
}

// markRefused marks the ready changes that the last run sent in vain. Planning cannot foresee a
// refusal, and would say each night that the next run sends them.
func (e *Engine) markRefused(ctx context.Context, period record.Period, changes []record.Change) error {
	refused, err := e.Ledger.LastRefused(ctx, period)
	bySlot := map[record.Slot]record.Change{}
	for _, last := range refused {
		bySlot[last.Slot] = last
	}
	for i := range changes {
		c := &changes[i]
		if last, ok := bySlot[c.Slot]; ok && c.State == record.StateReady && slices.Equal(c.Fields, last.Fields) {
			c.State, c.Code, c.Message = record.StateRefused, last.Code, "In the last run: "+last.Message
		}
	}
	return err
}

// LastReport returns a report as Reports last made it, or nil. It reads only the ledger.
func (e *Engine) LastReport(ctx context.Context, period record.Period, topic string) (*report.Document, error) {
	var document report.Document
	if found, err := e.Ledger.Snapshot(ctx, period, snapshotName(topic), &document); !found {
		return nil, err
	}
	return &document, nil
}

// LastExcerpt is LastReport for the first rows of each section.
func (e *Engine) LastExcerpt(ctx context.Context, period record.Period, topic string) (*report.Excerpt, error) {
	var excerpt report.Excerpt
	if found, err := e.Ledger.Snapshot(ctx, period, excerptName(topic), &excerpt); !found {
		return nil, err
	}
	return &excerpt, nil
}

func excerptName(topic string) string { return topic + " excerpt" }

func snapshotName(topic string) string { return topic + " report" }
