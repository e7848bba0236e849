package provider

import (
	"fmt"
	"time"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

// The return's reports.
var (
	Removals   = report.Topic{Name: "removals", Title: "Records to remove"}
	Duplicates = report.Topic{Name: "duplicates", Title: "Duplicates to settle"}
)

var _ report.Reporter = (*Return)(nil)

// Topics implements report.Reporter.
func (*Return) Topics() []report.Topic { return []report.Topic{Removals, Duplicates} }

// Deadlines implements report.Reporter.
func (*Return) Deadlines(record.Period) []report.Deadline { return nil }

// ExportedFacts implements report.Reporter.
func (*Return) ExportedFacts() []string {
	return []string{factStanding, factLocation, factPrimary, factPrimaryOwner}
}

// Reports implements report.Reporter.
func (r *Return) Reports(_ *record.Situation, plan record.Plan) []*report.Document {
	text := func(name, title string) report.Column {
		return report.Column{Name: name, Title: title, Kind: report.TextColumn}
	}
	section := func(name, title, advice string, more ...report.Column) *report.Section {
		columns := []report.Column{{Name: "sid", Title: "DC.Identifier", Kind: report.SIDColumn}, text("name", "Name"), text("id", "Aggregator's ID")}
		return &report.Section{Name: name, Title: title, Advice: advice, Blocking: true, Columns: append(columns, more...)}
	}
	leavers := section("removals", "No longer in the source",
		"Ask the aggregator's administrator to remove these. Once they have, unlink each: on its page in the console, or with `lodge unlink SID...`.", text(factLocation, "Link"))
	unsure := section("unsure", "Perhaps in the source", "Do not have these removed yet. Correct the rows and files whose identifier cannot be read.", text(factLocation, "Link"))
	duplicates := section("duplicates", "Not published", "Agree with each primary's owner which record should stand, and tell the aggregator's administrator.",
		text(factPrimaryOwner, "Primary's owner"), text(factPrimary, "Primary"))

	holds := map[string]record.Code{}
	for _, change := range plan.Changes {
		if change.State == record.StateHeld {
			holds[change.SID] = change.Code
		}
	}
	for _, s := range plan.Subjects {
		// One whose first upload had no answer has only its identifier.
		v := s.Submitted.Live(rootOf(s))
		if v == nil {
			v = &record.Version{}
		}
		switch {
		case holds[s.SID] == CodeRemovalNeeded:
			leavers.Add(s.SID, sentTitle(v), v.RemoteID, v.Echo[factLocation])
		case holds[s.SID] == CodeRemovalUnsure:
			unsure.Add(s.SID, sentTitle(v), v.RemoteID, v.Echo[factLocation])
		case v.Echo[factStanding] == duplicate:
			duplicates.Add(s.SID, sentTitle(v), v.RemoteID, v.Echo[factPrimaryOwner], v.Echo[factPrimary])
		}
	}

	settings := r.inForce.Load()
	account := fmt.Sprintf("Uploaded by %s to %s.", settings.Username, settings.URL)
	return []*report.Document{
		documentOf(Removals, []string{account}, "Nothing is waiting to be removed.", "The aggregator still has %s that the source does not.", leavers, unsure),
		documentOf(Duplicates, []string{account, "Each run sends these again, and this is what the aggregator last said."},
			"No record is flagged as a duplicate.", "The aggregator has flagged %s, which the public cannot find.", duplicates),
	}
}

// sentTitle is the name as it was uploaded. These lists leave the council, and the source's name may give a withheld address.
func sentTitle(v *record.Version) string {
	return ispp.Glance([]byte(v.Echo[record.EchoBody]))["DC.Title"]
}

// documentOf gives the verdict ready if the sections have no rows, and otherwise counts them into blocked.
func documentOf(topic report.Topic, notes []string, ready, blocked string, sections ...*report.Section) *report.Document {
	rows := 0
	for _, s := range sections {
		rows += len(s.Rows)
	}
	document := &report.Document{Topic: topic, MadeAt: time.Now(), Ready: rows == 0, Verdict: ready, Notes: notes, Sections: sections}
	if rows > 0 {
		document.Verdict = fmt.Sprintf(blocked, report.Plural(rows, "record"))
	}
	return document
}
