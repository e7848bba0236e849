package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/record"
)

// The parts of a record's amendment that cannot go with the rest.
const (
	partConflict = "conflict"
	partAdopted  = "adopted"
)

// planUpdate plans a record that both sides have.
func (p *pass) planUpdate(want *record.Record, held *record.Remote) {
	t := threeWay{want, *p.submitted.Live(want.Ref), held}
	found := t.sort()
	amend := slotOf(want.Ref, record.KindAmend, "")

	alreadySo := found[agreed]
	if len(alreadySo) > 0 {
		t.version = rebase(t.version, alreadySo, want.Values, held)
	}
	if len(found[toSend]) > 0 || p.Terms.Resend {
		p.send(t.update(amend, p.Remote.ID, found[toSend], false))
	} else if len(alreadySo) > 0 {
		p.settle(record.Change{
			Slot: amend, RemoteID: held.ID, Code: CodeAlreadyHeld, Message: "Register is already as the source has it.",
		}, t.version)
	}

	for _, g := range found[emptied] {
		p.planClear(t, g)
	}
	if groups := found[contested]; len(groups) > 0 {
		change := t.update(slotOf(want.Ref, record.KindAmend, partAdopted), p.Remote.ID, groups, true)
		p.propose(change, CodeAdoptedDiffers, fmt.Sprintf("Register already had a different %s. "+
			"Approve to send the source's, or reject to keep Register's.", list(fieldNames(change.Fields))))
		p.offerSides(t, groups, CodeAdoptedDiffers)
	}
	if groups := found[conflict]; len(groups) > 0 {
		change := record.Change{Slot: slotOf(want.Ref, record.KindAmend, partConflict), RemoteID: held.ID, Fields: t.differences(groups)}
		p.hold(change, CodeConflict, fmt.Sprintf("%s changed both in the source and in Register. %s", list(fieldNames(change.Fields)), p.chooseSide()))
		p.offerSides(t, groups, CodeConflict)
	}
	for _, difference := range t.differences(found[drifted]) {
		p.warn(want.Ref, CodeDrift, difference.Field, fmt.Sprintf("%s was changed in Register to %q, and the source has %q. Updates keep Register's. %s",
			difference.Field, difference.From, difference.To, p.chooseSide()))
	}
	p.offerSides(t, found[drifted], CodeDrift)
}

// planClear proposes each group by itself, so that rejecting one outlasts changes to the others.
func (p *pass) planClear(t threeWay, g group) {
	if !slices.ContainsFunc(g.fields, canClear) {
		p.warn(t.want.Ref, CodeCannotClear, g.name, fmt.Sprintf("%s is now empty in the source, but Register's API cannot clear it. "+
			"Change it on Register's website, or restore it in the source.", g.name))
		return
	}
	change := t.update(slotOf(t.want.Ref, record.KindClear, g.name), p.Remote.ID, []group{g}, false)
	p.propose(change, CodeEmptied, fmt.Sprintf("%s is now empty in the source. Approve to clear it in Register, or reject to keep it.",
		list(fieldNames(change.Fields))))
}

func (p *pass) chooseSide() string {
	return fmt.Sprintf("Run `lodge resolve %s --ours` to send the source's, or `--theirs` to accept Register's.", record.ShellWord(p.SID))
}

// list joins names as a sentence would.
func list(names []string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}
