package register

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/plan"
	"github.com/lodge/lodge/internal/submit"
)

// Why a write was refused.
const (
	CodeInvalid   record.Code = "refused_by_register"
	CodeDuplicate record.Code = "duplicate"
	CodeNotStored record.Code = "not_stored"
)

// Send implements submit.Register.
func (s *session) Send(ctx context.Context, write *record.Write) submit.Outcome {
	method, path := route(write)
	r, connected, err := s.write(ctx, method, path, write.Body)
	switch {
	case err != nil && connected:
		return submit.Outcome{Result: submit.Unknown}
	case err != nil:
		return submit.Outcome{Result: submit.NotSent, Stop: s.outage(err.Error())}
	case r.status/100 == 2:
		return accepted(write, r)
	case r.status == http.StatusTooManyRequests:
		return submit.Outcome{Result: submit.NotSent, Throttled: s.outage("it keeps answering 429, too many requests")}
	case r.status/100 != 4 || r.status == http.StatusRequestTimeout:
		// Register commits some writes in steps, so even its own 500 does not mean "not made".
		return submit.Outcome{Result: submit.Unknown}
	case write.Kind == record.KindDelete && r.notFound(noPlacement, noDegree):
		return deleted(write, nil)
	case write.Kind.Irreversible() && r.wrongState():
		return s.explainState(ctx, write, r)
	case r.notFound(noTrainee, noPlacement, noDegree), r.locked():
		// Register has moved on since it was read. Planning again will say how.
		return submit.Outcome{Result: submit.Absent, Message: refusal(write, r, CodeInvalid).Message}
	case r.status == http.StatusConflict:
		return duplicate(write, r)
	}
	if stop := s.stopFor(r); stop != nil {
		return submit.Outcome{Result: submit.NotSent, Stop: stop}
	}
	return refusal(write, r, CodeInvalid)
}

func route(write *record.Write) (method, path string) {
	if write.Kind.Irreversible() {
		return http.MethodPost, "/trainees/" + url.PathEscape(write.RootID) + outcomePaths[write.Kind]
	}
	if write.Entity != fields.Student {
		path = "/trainees/" + url.PathEscape(write.RootID)
	}
	path += "/" + resourceOf(write.Entity) + "s"
	switch write.Kind {
	case record.KindCreate:
		return http.MethodPost, path
	case record.KindDelete:
		method = http.MethodDelete
	default:
		method = http.MethodPut
	}
	return method, path + "/" + url.PathEscape(write.RemoteID)
}

// accepted reads a success. If it cannot be read, the outcome is unknown: a gateway can say 200 too.
func accepted(write *record.Write, r *reply) submit.Outcome {
	if write.Kind == record.KindDelete {
		trainee, err := r.data(fields.Student)
		if err != nil || trainee.ID != write.RootID {
			return submit.Outcome{Result: submit.Unknown}
		}
		return deleted(write, trainee)
	}
	held, err := r.data(write.Entity)
	if err != nil || write.RemoteID != "" && held.ID != write.RemoteID {
		return submit.Outcome{Result: submit.Unknown}
	}
	if write.Kind.Irreversible() {
		return outcomeAccepted(write, held)
	}
	return echoed(write, held)
}

// echoed is the outcome of a create or update, given Register's copy of its record afterwards.
func echoed(write *record.Write, held *record.Remote) submit.Outcome {
	versions, lost := plan.Confirm(write, held)
	outcome := submit.Outcome{Result: submit.Confirmed, Versions: versions}
	if held.Entity == fields.Student {
		outcome.Root = held
	} else {
		outcome.Child = held
	}
	for _, field := range lost {
		outcome.Result, outcome.Code = submit.Refused, CodeNotStored
		outcome.Message = "Register accepted the change but did not store " + strings.Join(lost, ", ") + ". Check the value in the source."
		outcome.Problems = append(outcome.Problems, record.Problem{
			Code: CodeNotStored, Severity: record.SeverityError, Field: field,
			Message: fmt.Sprintf("Register shows %s as %q after being sent %q. Check the value in the source.", field, held.Values[field], write.Sent[field]),
		})
	}
	return outcome
}

func deleted(write *record.Write, trainee *record.Remote) submit.Outcome {
	return submit.Outcome{Result: submit.Confirmed, Versions: []record.Version{write.Prior.End()}, Root: trainee}
}

// duplicate reads a 409, which means that nothing of the request was applied.
func duplicate(write *record.Write, r *reply) submit.Outcome {
	matches, err := r.matches(write.Entity)
	if err != nil {
		return submit.Outcome{Result: submit.Absent}
	}
	if match := plan.Duplicate(write, matches); match != nil {
		outcome := echoed(write, match)
		outcome.Found = outcome.Root != nil
		outcome.Code, outcome.Message = plan.CodeAdopted, "Register already had it, so it was linked and not created."
		return outcome
	}
	held := submit.Outcome{Result: submit.Absent}
	for _, match := range matches {
		if write.Entity == fields.Student && !slices.Contains(write.Known, match.ID) {
			held.Lookalikes = append(held.Lookalikes, record.Lookalike{RemoteID: match.ID, Shares: "name, birth date and route"})
		}
	}
	if len(held.Lookalikes) > 0 {
		return held
	}
	outcome := refusal(write, r, CodeDuplicate)
	outcome.Message = fmt.Sprintf("Register takes this %s for one it already has, and will not accept it. "+
		"Correct the source or Register's copy so that they differ.", resourceOf(write.Entity))
	return outcome
}

// refusal files each of Register's messages under the field that it starts with.
func refusal(write *record.Write, r *reply, code record.Code) submit.Outcome {
	messages := r.errors()
	if len(messages) == 0 {
		messages = []string{fmt.Sprintf("status %d", r.status)}
	}
	outcome := submit.Outcome{Result: submit.Refused, Code: code,
		Message: "Register refused it: " + strings.TrimSuffix(strings.Join(messages, "; "), ".") + ". Correct the source; the next run tries again."}
	for _, message := range messages {
		field, _, _ := strings.Cut(message, " ")
		if field == "employing_school_id" {
			field = "employing_school_urn"
		}
		if !slices.Contains(fields.Schema.Table(write.Entity).Fields, field) && !slices.Contains(outcomeColumns, field) {
			field = ""
		}
		outcome.Problems = append(outcome.Problems, record.Problem{Code: code, Severity: record.SeverityError, Field: field, Message: "Register says: " + message})
	}
	return outcome
}
