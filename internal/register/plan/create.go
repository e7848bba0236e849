package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/rules"
)

// planCreate plans a student who is not in Register: one request, with the children nested.
func (p *pass) planCreate() {
	student, children := p.Record(p.root), p.children()
	holdChildren := func(code record.Code, message string) {
		for _, child := range children {
			p.hold(creation(child), code, message)
		}
	}
	if student == nil {
		holdChildren(CodeNoStudent, "No trainee has this SID. Add the trainee to the source, or correct the SID.")
		return
	}
	if p.Terms.ChildrenOnly {
		holdChildren(CodeLaterPeriod, "A later period looks after this trainee, who is not in Register yet. Run that period first.")
		return
	}

	change := creation(student)
	if code, message := p.obstacle(student); code != "" {
		p.hold(change, code, message)
		holdChildren(CodeWithStudent, "It goes with the trainee, who is held.")
		return
	}

	creates := []record.Record{{Ref: student.Ref, Values: student.Values}}
	for _, child := range children {
		creates = append(creates, record.Record{Ref: child.Ref, Values: child.Values})
	}
	change.Write = &record.Write{Slot: change.Slot, Body: createBody(creates), Creates: creates, Known: p.Terms.Strangers}
	if p.Terms.AskToCreate {
		change = withValues(change, student)
		change.State, change.Code = record.StateProposed, CodeFirstUse
		change.Message = "Register already holds trainees that match nobody in the source, and a duplicate can never be deleted. " +
			"Approve if this trainee is not among them; otherwise use `lodge link`."
	}
	p.changes = append(p.changes, change)
	for _, child := range children {
		nested := creation(child)
		if p.Terms.AskToCreate {
			nested.State, nested.Code, nested.Message = record.StateHeld, CodeWithStudent, "It goes with the trainee, once approved."
		}
		nested.Nested = true
		p.changes = append(p.changes, nested)
	}
}

// obstacle says why the student cannot be created yet. The code is empty if nothing is in the way.
func (p *pass) obstacle(student *record.Record) (record.Code, string) {
	degrees := p.degrees()
	needsDegree := rules.NeedsDegree(student.Values["training_route"])
	switch {
	case student.Status == record.StatusError:
		return CodeStudentError, "The trainee's row has errors, so nothing of theirs is sent. Correct the source, and run again."
	case len(p.Terms.Lookalikes) > 0:
		return CodePossibleMatch, PossibleMatch(p.SID, p.Terms.Lookalikes)
	case needsDegree && len(degrees) == 0:
		return CodeDegreeRequired, "Register does not take a trainee on a postgraduate route without a degree. Add it to the source, and run again."
	case needsDegree && !slices.ContainsFunc(degrees, p.handles):
		return CodeDegreeError, "The degree has errors, and Register does not take a postgraduate without one. Correct it in the source, and run again."
	}
	return "", ""
}

// lookalikesShown keeps the sentence readable when a filler value is shared by a whole cohort.
const lookalikesShown = 3

// PossibleMatch is the sentence for a student who may already be in Register.
func PossibleMatch(sid string, lookalikes []record.Lookalike) string {
	var names []string
	for _, other := range lookalikes[:min(len(lookalikes), lookalikesShown)] {
		var name string
		switch {
		case other.RemoteID == "":
			name = "new student " + other.SID
		case other.SID == "":
			name = "trainee " + other.RemoteID
		default:
			name = fmt.Sprintf("trainee %s, who is student %s", other.RemoteID, other.SID)
		}
		names = append(names, fmt.Sprintf("%s (same %s)", name, other.Shares))
	}
	if len(lookalikes) > lookalikesShown {
		names = append(names, "others")
	}
	next := "If they are one person, correct the source"
	if slices.ContainsFunc(lookalikes, func(l record.Lookalike) bool { return l.SID == "" }) {
		next = fmt.Sprintf("If so, run `lodge link %s TRAINEE_ID`", record.ShellWord(sid))
	}
	return fmt.Sprintf("This may be %s. %s; if not, run `lodge link %s --new`.", strings.Join(names, " or "), next, record.ShellWord(sid))
}
