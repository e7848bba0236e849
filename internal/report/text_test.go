package report

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lodge/lodge/internal/compare"
	"github.com/lodge/lodge/internal/record"
)

type namer struct{}

var schema = record.Schema{{Entity: "person", Fields: []string{"name"}}, {Entity: "visit", Fields: []string{"place"}, KeyFields: []string{"place"}}}

func (namer) Schema() record.Schema         { return schema }
func (namer) Title(r *record.Record) string { return r.Values["name"] + string(r.Key) }

func person(sid, name string, status record.Status, problems ...record.Problem) *record.Subject {
	return &record.Subject{SID: sid, Records: []record.Record{{
		Ref: record.Ref{Entity: "person", SID: sid}, Origin: "people.csv line " + sid[1:], Values: record.Values{"name": name}, Status: status, Problems: problems,
	}}}
}

func change(sid string, entity record.Entity, key record.Key, kind record.Kind, state record.State) record.Change {
	return record.Change{Slot: record.Slot{Ref: record.Ref{Entity: entity, SID: sid, Key: key}, Kind: kind}, State: state}
}

func describe(plan record.Plan) *Report {
	summary := Summary{Run: "r1", Period: "2026", State: record.RunAwaitingApproval, Entities: compare.Count(schema, plan.Subjects), Requests: Requests{2, 1}}
	return New(summary, namer{}, plan, Options{})
}

func TestText(t *testing.T) {
	amend, remove, held := change("P2", "person", "", "amend", "confirmed"), change("P2", "visit", "Bath", "delete", "proposed"), change("P3", "person", "", "create", "held")
	amend.Fields = []record.FieldChange{{Field: "name", From: "", To: "Ann\x1b[2J"}}
	remove.ID, remove.Flags, remove.Message = "c1", []record.Flag{"mass_delete"}, "It has left."
	held.Message = "Correct the row."
	bad := func(line string) record.Problem {
		return record.Problem{Code: "too_long", Severity: record.SeverityError, Field: "name", Message: "people.csv line " + line + ": shorten name"}
	}
	r := describe(record.Plan{
		Subjects: []*record.Subject{person("P3", "Bo", "error", bad("3")), person("P2", "Ann\x1b[2J", "amended"), person("P4", "Cy", "error", bad("4")), person("P5", "Di", "unchanged")},
		Changes:  []record.Change{amend, remove, held, change("P3", "visit", "York", "create", "held")},
	})

	var text strings.Builder
	if err := r.WriteText(&text, schema, Style{CommandFlags: " --config a.yaml"}); err != nil {
		t.Fatal(err)
	}
	want := `Done (1)
  P2 Ann�[2J
    ~ amend person
        name: (empty) -> "Ann\x1b[2J"

Held (1)
  P3 Bo
    + create person
        Correct the row.

Needs approval (1)
  P2 Ann�[2J
    - delete visit Bath [c1] !mass_delete
        It has left.

Errors (2)
  ! person name [too_long]
      shorten name
        2 rows: people.csv line 3 (P3), people.csv line 4 (P4)

                  new    amended  unchanged     delete      error
person              0          1          1          0          2
visit               0          0          0          0          0

Run r1 for 2026, awaiting approval: 1 done, 1 to approve, 1 held, 2 in error. (2 reads, 1 write)

  To approve: lodge approve r1 --config a.yaml
  To reject:  lodge reject r1 --config a.yaml
  Those marked ! are left out unless you name their [ID] or add --force.
`
	if diff := cmp.Diff(want, text.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheChildrenOfARejectedCreateNeedNobody(t *testing.T) {
	r := describe(record.Plan{
		Subjects: []*record.Subject{person("P2", "Ann", "new")},
		Changes:  []record.Change{change("P2", "person", "", "create", "rejected"), change("P2", "visit", "York", "create", "held")},
	})
	if r.NeedsPerson() {
		t.Error("it needs a person")
	}
}
