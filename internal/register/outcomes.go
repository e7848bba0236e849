package register

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/plan"
	"github.com/lodge/lodge/internal/submit"
)

// outcomePaths are the requests that make outcomes, under a trainee's own path.
var outcomePaths = map[record.Kind]string{
	record.KindDefer: "/defer", record.KindWithdraw: "/withdraw", record.KindAward: "/update-qts-or-eyts-status",
}

// outcomeAccepted reads the trainee in a success. Without the new state it proves nothing.
func outcomeAccepted(write *record.Write, trainee *record.Remote) submit.Outcome {
	if plan.OutcomeShown(trainee.Facts) != fields.OutcomeOf(write.Kind) {
		return submit.Outcome{Result: submit.Unknown}
	}
	return submit.Outcome{Result: submit.Confirmed, Versions: []record.Version{plan.ConfirmOutcome(write, trainee)}, Root: trainee}
}

// wrongState reports whether it refuses an outcome for the trainee's state.
func (r *reply) wrongState() bool {
	return r.locked() || r.status == http.StatusUnprocessableEntity &&
		slices.ContainsFunc(r.errors(), func(m string) bool { return strings.HasPrefix(m, "state ") })
}

// explainState reads the trainee, because Register refuses the repeat of an outcome that it has
// made in the same words as one that it never will (v2026.1).
func (s *session) explainState(ctx context.Context, write *record.Write, r *reply) submit.Outcome {
	refused := refusal(write, r, CodeInvalid)
	trainee, err := s.Read(ctx, write.RootID)
	switch {
	case err != nil || trainee == nil:
		return submit.Outcome{Result: submit.Absent, Message: refused.Message}
	case plan.OutcomeLanded(write, trainee):
		return outcomeAccepted(write, trainee)
	case trainee.Facts[plan.FactState] != write.Before[plan.FactState]:
		return submit.Outcome{Result: submit.Absent, Root: trainee, Message: refused.Message}
	case r.locked():
		refused.Message = "Register will not withdraw the trainee, as happens when staff have marked them as not yet started. " +
			"Give their start date on Register's website, or delete them there; the next run tries again."
	}
	return refused
}
