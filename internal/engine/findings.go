package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/record"
)

// mostCandidates is how many lookalikes a match shows. More than this share a filler value.
const mostCandidates = 5

// A finder lists what a plan leaves for a person to do.
type finder struct {
	Return
	survey  *survey
	wording *record.Wording
	// These are filled when the first match needs them.
	observed map[string]*record.Remote
	subjects map[string]*record.Subject
}

func (e *Engine) newFinder(s *survey) *finder {
	return &finder{Return: e.Return, survey: s, wording: e.Wording()}
}

// rootOf is the subject's root as the source has it, or else as it was submitted.
func (f *finder) rootOf(subject *record.Subject) *record.Record {
	ref := record.Ref{Entity: f.Schema().Root(), SID: subject.SID}
	if r := subject.Record(ref); r != nil {
		return r
	}
	if version := subject.Submitted.Live(ref); version != nil {
		return &record.Record{Ref: ref, Values: version.Reported}
	}
	return &record.Record{Ref: ref}
}

// findings gives each trouble once: a hold or warning that a difference stands for is left out,
// and so is a hold that only follows from an error or from its root's.
func (f *finder) findings(subject *record.Subject, changes []record.Change) []record.Finding {
	holds := slices.DeleteFunc(record.Leading(f.Schema().Root(), changes), func(c record.Change) bool { return c.State != record.StateHeld })
	if len(holds) == 0 && !slices.ContainsFunc(subject.Records, func(r record.Record) bool { return len(r.Problems) > 0 }) {
		return nil
	}
	differences := f.differences(subject, changes)
	findings := differences
	add := func(kind record.FindingKind, ref record.Ref, origin string, problem record.Problem) {
		if slices.ContainsFunc(differences, func(d record.Finding) bool { return d.Ref() == ref && d.Code == problem.Code }) {
			return
		}
		findings = append(findings, record.Finding{
			Cause: record.Cause{Kind: kind, Entity: ref.Entity, Field: problem.Field, Code: problem.Code},
			SID:   ref.SID, Key: ref.Key, Origin: origin, Message: strings.TrimPrefix(problem.Message, origin+": "),
		})
	}
	for _, r := range subject.Records {
		for _, problem := range r.Problems {
			add(record.FindingKind(problem.Severity), r.Ref, r.Origin, problem)
		}
	}

	for _, hold := range holds {
		switch r := subject.Record(hold.Ref); {
		case r != nil && r.HasError():
		case hold.Entity == f.Schema().Root() && len(subject.Terms.Lookalikes) > 0:
			findings = append(findings, f.match(subject, hold.Code))
		default:
			add(record.FindingHold, hold.Ref, "", record.Problem{Code: hold.Code, Message: hold.Message})
		}
	}
	return findings
}

// differences tries each side, to learn which can be taken.
func (f *finder) differences(subject *record.Subject, changes []record.Change) (findings []record.Finding) {
	if subject.Submitted == nil && subject.Remote == nil {
		return nil
	}
	for _, side := range []record.Side{record.Ours, record.Theirs} {
		_, differences := f.Resolve(subject, f.survey.Period, record.Resolution{Side: side})
		for _, d := range differences {
			if i := slices.IndexFunc(findings, func(known record.Finding) bool { return known.Seal == d.Seal() }); i >= 0 {
				findings[i].Sides = append(findings[i].Sides, side)
			} else if finding, ok := differenceFinding(subject, d, changes); ok {
				finding.Sides = []record.Side{side}
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

// differenceFinding has nothing to give for a difference that is a proposal too, or shows nothing.
func differenceFinding(subject *record.Subject, d record.Difference, changes []record.Change) (record.Finding, bool) {
	finding := record.Finding{
		Cause: record.Cause{Kind: record.FindingDifference, Entity: d.Entity, Code: d.Code},
		SID:   d.SID, Key: d.Key, Seal: d.Seal(), Fields: d.Fields, Submitted: record.Values{},
	}
	for _, c := range changes {
		switch {
		case c.Ref != d.Ref || c.Code != d.Code:
		case c.State != record.StateHeld:
			return finding, false
		case c.Fingerprint() == d.Change:
			finding.Fields, finding.Message = c.Fields, c.Message
		}
	}
	if version := subject.Submitted.Live(d.Ref); version != nil {
		for _, field := range finding.Fields {
			finding.Submitted.Set(field.Field, version.Reported[field.Field])
		}
	}
	return finding, len(finding.Fields) > 0 || finding.Message != ""
}

// match sets a subject beside those who look like it.
func (f *finder) match(subject *record.Subject, code record.Code) record.Finding {
	if f.subjects == nil {
		f.observed, f.subjects = map[string]*record.Remote{}, map[string]*record.Subject{}
		erased := f.survey.Forgotten.RemoteIDs()
		for _, remote := range f.survey.Observed {
			if !erased[remote.ID] {
				f.observed[remote.ID] = remote
			}
		}
		for _, other := range f.survey.Subjects {
			f.subjects[other.SID] = other
		}
	}
	root := f.rootOf(subject)
	// The register lists its records in an order that any edit changes.
	lookalikes := slices.SortedFunc(slices.Values(subject.Terms.Lookalikes), func(a, b record.Lookalike) int {
		return cmp.Or(cmp.Compare(a.RemoteID, b.RemoteID), cmp.Compare(a.SID, b.SID))
	})
	finding := record.Finding{
		Cause: record.Cause{Kind: record.FindingMatch, Entity: root.Entity, Code: code},
		SID:   subject.SID, Identity: f.identity(root.Values, nil), Unshown: max(0, len(lookalikes)-mostCandidates),
	}
	for _, lookalike := range lookalikes[:len(lookalikes)-finding.Unshown] {
		candidate := record.Candidate{Lookalike: lookalike}
		if remote := f.observed[lookalike.RemoteID]; remote != nil {
			candidate.Identity = f.identity(remote.Values, remote.Facts)
		} else if other := f.subjects[lookalike.SID]; other != nil {
			candidate.Identity = f.identity(f.rootOf(other).Values, nil)
		}
		finding.Candidates = append(finding.Candidates, candidate)
	}
	finding.Seal = record.Fingerprint(fmt.Sprintf("%q %q %d", finding.Identity, finding.Candidates, finding.Unshown))
	return finding
}

func (f *finder) identity(values, facts record.Values) record.Values {
	identity := record.Values{}
	for _, field := range f.wording.Identity {
		identity.Set(field, cmp.Or(values[field], facts[field]))
	}
	return identity
}
