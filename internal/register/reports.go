package register

import (
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/plan"
	"github.com/lodge/lodge/internal/register/rules"
	"github.com/lodge/lodge/internal/register/signoff"
	"github.com/lodge/lodge/internal/report"
)

var _ report.Reporter = (*Return)(nil)

// Topics implements report.Reporter.
func (*Return) Topics() []report.Topic {
	return []report.Topic{signoff.Census, signoff.Performance, signoff.TRNs, signoff.Website}
}

// Deadlines implements report.Reporter.
func (*Return) Deadlines(period record.Period) []report.Deadline { return signoff.Deadlines(period) }

// Reports implements report.Reporter.
func (r *Return) Reports(situation *record.Situation, planned record.Plan) []*report.Document {
	var codes *rules.CodeLists
	if last := r.codes.last.Load(); last != nil {
		codes = last.lists
	}
	return signoff.Reports(situation, planned, r, codes, r.Now().In(record.London))
}

// ExportedFacts implements report.Reporter.
func (*Return) ExportedFacts() []string { return []string{plan.FactTRN, plan.FactState} }
