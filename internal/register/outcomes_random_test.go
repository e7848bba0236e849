package register_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/registertest"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
)

// TestRandomOutcomesAreApprovedAndGoLast mixes edits, runs, approvals and faults, and judges by the
// sandbox alone: whenever Lodge changes a trainee's state, that kind has been approved, and
// Register then holds all that the source has for them.
func TestRandomOutcomesAreApprovedAndGoLast(t *testing.T) {
	w := newWorld(t)
	for n := 2; n <= 12; n++ {
		w.Source = append(w.Source, postgraduate(n))
	}
	run := w.Run()
	w.issueTRNs()
	w.Sandbox.SetFaults(sandbox.Faults{LostReply: 0.15, ErrorBefore: 0.15, LateWrite: 0.1, HalfWithdrawal: 0.2})
	random := rand.New(rand.NewPCG(1, 0))
	kindOf := map[string]record.Kind{sandbox.StateDeferred: record.KindDefer, sandbox.StateWithdrawn: record.KindWithdraw, sandbox.StateAwarded: record.KindAward}
	approved, made := map[string]bool{}, map[record.Kind]int{}

	// step lets Lodge act, and judges what it did.
	step := func(act func() registertest.Outcome) {
		before := w.Sandbox.Trainees()
		run = act()
		for i, held := range w.Sandbox.Trainees() {
			if kind := kindOf[held.State]; held.State != before[i].State {
				trainee := w.Source[slices.IndexFunc(w.Source, func(s sample.Trainee) bool { return s.SID == held.Values["provider_trainee_id"] })]
				if err := sample.Check([]sample.Trainee{trainee}, []sandbox.Trainee{held}); err != nil || !approved[trainee.SID+string(kind)] {
					t.Fatalf("%s became %s; approved: %t; %v", trainee.SID, held.State, approved[trainee.SID+string(kind)], err)
				}
				delete(approved, trainee.SID+string(kind))
				made[kind]++
			}
		}
	}
	for turn := range 300 {
		i := random.IntN(len(w.Source))
		trainee := &w.Source[i]
		switch random.IntN(10) {
		case 0:
			trainee.Values["email"] = fmt.Sprintf("turn%d@example.org", turn)
		case 1:
			trainee.Placements[1] = record.Values{"name": fmt.Sprint("School ", turn), "start_date": day("02-02")}
		case 2:
			// Register refuses a partner that it does not know.
			trainee.Values.Set("training_partner_urn", []string{"123456", "", ""}[random.IntN(3)])
		case 3, 4, 5:
			maps.DeleteFunc(trainee.Values, func(field, _ string) bool {
				return slices.Contains([]string{"defer_date", "withdrawal_date", "qts_standards_met_date"}, field)
			})
			w.Must(w.Sandbox.SetState(w.Trainee(i).ID, sandbox.StateReinstated))
			outcomes[record.IrreversibleKinds[random.IntN(3)]](*trainee, day(fmt.Sprintf("03-%02d", 1+turn%28)))
		case 6:
			step(w.Run)
		default:
			selection := record.Selection{Force: true, Kinds: slices.DeleteFunc(slices.Clone(record.ProposableKinds), func(record.Kind) bool { return random.IntN(2) == 0 })}
			for _, c := range run.Changes {
				if c.State == record.StateProposed && slices.Contains(selection.Kinds, c.Kind) {
					approved[c.SID+string(c.Kind)] = true
				}
			}
			step(func() registertest.Outcome { return w.Answer(run.ID, record.Approve, selection) })
		}
	}
	for _, kind := range record.IrreversibleKinds {
		if made[kind] < 2 {
			t.Errorf("only %d of kind %s were sent, which shows too little", made[kind], kind)
		}
	}
}
