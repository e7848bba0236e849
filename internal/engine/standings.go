package engine

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

// mostSearched is how many characters can find a subject. They must fit an index, even if they are in error.
const mostSearched = 300

// Look previews a plan, and keeps the result for the console. It sends nothing.
func (e *Engine) Look(ctx context.Context, request record.Request) error {
	began := time.Now()
	s, preview, err := e.preview(ctx, request, false)
	if err != nil {
		return err
	}
	return e.keepPreview(ctx, s, preview.Plan, began)
}

func (e *Engine) keepPreview(ctx context.Context, s *survey, plan *ledger.Plan, began time.Time) error {
	plan.Standings = e.standings(s, plan.Plan)
	return e.Ledger.SavePreview(ctx, s.Request, plan, began, len(s.Forgotten))
}

// standings says where each of a plan's subjects stands. Notices go with the rows that have no SID.
func (e *Engine) standings(s *survey, plan record.Plan) []record.Standing {
	changesOf := map[string][]record.Change{}
	for _, change := range plan.Changes {
		changesOf[change.SID] = append(changesOf[change.SID], change)
	}
	f := e.newFinder(s)
	standings := make([]record.Standing, 0, len(plan.Subjects)+1)
	var nobody record.Standing
	for _, subject := range plan.Subjects {
		standing := record.Standing{SID: subject.SID, Changes: changesOf[subject.SID]}
		standing.Findings = f.findings(subject, standing.Changes)
		if subject.SID == "" {
			nobody = standing
			continue
		}
		root := f.rootOf(subject)
		standing.Name, standing.Seen = report.Printable(e.Return.Title(root)), seenOf(subject)
		words := []string{subject.SID, standing.Name}
		for _, field := range f.wording.SearchFields {
			words = append(words, root.Values[field])
		}
		standing.Search = fmt.Sprintf("%.*s", mostSearched, strings.Join(record.SearchWords(strings.Join(words, " ")), " "))
		standings = append(standings, standing)
	}
	if len(s.SIDs) > 0 {
		return standings
	}
	for _, notice := range plan.Notices {
		nobody.Findings = append(nobody.Findings, record.Finding{Cause: record.Cause{Kind: record.FindingWarning, Code: notice.Code}, Message: notice.Message})
	}
	return append(standings, nobody)
}

// seenOf keeps a subject's values unless submitted data can stand for them. It leaves out line
// numbers, which would make it differ every night.
func seenOf(subject *record.Subject) *record.Seen {
	if isAsSubmitted(subject) {
		return nil
	}
	seen := &record.Seen{Remote: subject.Remote}
	for _, r := range subject.Records {
		if r.Status != record.StatusDelete {
			seen.Records = append(seen.Records, record.Record{Ref: r.Ref, Values: r.Values, Derived: r.Derived})
		}
	}
	for _, version := range subject.Submitted {
		seen.Through = max(seen.Through, version.ID)
	}
	return seen
}

func isAsSubmitted(subject *record.Subject) bool {
	live := 0
	for _, version := range subject.Submitted {
		if version.Deleted {
			continue
		}
		live++
		r, held := subject.Record(version.Ref), subject.Remote.Find(version.RemoteID)
		if r == nil || held == nil || len(r.Derived) > 0 || !maps.Equal(held.Values, version.Echo) || !maps.Equal(r.Values, version.Reported) {
			return false
		}
	}
	return live == len(subject.Records)
}
