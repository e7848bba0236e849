package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/submit"
)

// Why an upload did not publish its record.
const (
	CodeRefused   record.Code = "refused_by_aggregator"
	CodeDuplicate record.Code = "duplicate"
	CodeRemoved   record.Code = "removed"
)

// Why the aggregator pauses a run. None of these says anything about a record.
const (
	CodeNoPassword    record.Code = "no_password"
	CodeUnauthorized  record.Code = "unauthorized"
	CodeForbidden     record.Code = "forbidden"
	CodeNotAggregator record.Code = "not_an_aggregator"
)

// What the aggregator says of a record that it has stored. With the document, they are the version's echo.
const (
	factStanding     = "standing"
	factLocation     = "location"
	factPrimary      = "primary"
	factPrimaryOwner = "primary_owner"
)

// The values of factStanding.
const published, duplicate, removed = "published", "duplicate", "removed"

// Send implements submit.Register.
func (s *session) Send(ctx context.Context, write *record.Write) submit.Outcome {
	var u upload
	if err := json.Unmarshal(write.Body, &u); err != nil {
		return refusal(CodeRefused, "The upload cannot be read from the ledger: "+err.Error())
	}
	r, connected, err := s.post(ctx, u, &s.writes)
	if err == nil && u.Returning && r.code() == "REMOVED" {
		r, err = s.revive(ctx, u)
	}
	switch {
	case err != nil && !connected:
		return submit.Outcome{Result: submit.NotSent, Stop: s.outage(err.Error())}
	case err != nil && submit.Expired(ctx):
		return submit.Outcome{Result: submit.Unknown, Throttled: s.outage("no answer within ispp.timeout")}
	case err != nil:
		return submit.Outcome{Result: submit.Unknown}
	case r.Status == statusOK || r.Status == statusDuplicate:
		return stored(write, u, r)
	case r.Status == statusInvalid:
		return refusal(CodeRefused, "The aggregator refused it: "+strings.TrimSuffix(r.Info, ".")+". Correct the source; the next run tries again.")
	case r.http == http.StatusRequestEntityTooLarge:
		return refusal(CodeRefused, "The aggregator, or a proxy before it, finds the record too large. Shorten it; the next run tries again.")
	case r.http == http.StatusTooManyRequests:
		return submit.Outcome{Result: submit.NotSent, Throttled: s.stopFor(r)}
	}
	switch stop := s.stopFor(r); {
	case stop == nil:
		return submit.Outcome{Result: submit.Unknown}
	case stop.Kind == engine.Outage:
		return submit.Outcome{Result: submit.Unknown, Throttled: stop}
	default:
		return submit.Outcome{Result: submit.NotSent, Stop: stop}
	}
}

// revive brings back a removed record. Only a changed upload does that, so the first has a new date
// of modification, and the second leaves the aggregator with the record as it is.
func (s *session) revive(ctx context.Context, u upload) (*reply, error) {
	document, err := ispp.ParseText(u.Document)
	if err == nil {
		document, err = document.Edit().Set("DC.Date.Modified", time.Now().UTC().Format(time.RFC3339Nano)).Build()
	}
	if err != nil {
		return nil, err
	}
	r, _, err := s.post(ctx, upload{Document: string(document.XML()), Authoritative: u.Authoritative}, &s.writes)
	if err == nil && (r.Status == statusOK || r.Status == statusDuplicate) {
		r, _, err = s.post(ctx, u, &s.writes)
	}
	return r, err
}

var (
	locationPattern = regexp.MustCompile(`/dpp/resource/([^/\s]+)/stream/`)
	primaryPattern  = regexp.MustCompile(`(https?://\S+) \(owner ([^)]+)\)`)
)

// stored is the outcome of an upload that the aggregator has kept, whether or not the public can find it.
func stored(write *record.Write, u upload, r *reply) submit.Outcome {
	id := locationPattern.FindStringSubmatch(r.Location)
	if id == nil {
		return submit.Outcome{Result: submit.Unknown}
	}
	outcome, facts := submit.Outcome{Result: submit.Confirmed}, record.Values{factStanding: published, factLocation: r.Location, record.EchoBody: u.Document}
	_, sentence, _ := strings.Cut(r.Info, ": ")
	switch code := r.code(); {
	case r.Status == statusDuplicate:
		outcome, facts[factStanding] = refusal(CodeDuplicate, sentence), duplicate
		if primary := primaryPattern.FindStringSubmatch(r.Info); primary != nil {
			facts[factPrimary], facts[factPrimaryOwner] = primary[1], primary[2]
		}
	case code == "REMOVED" || code == "HELD":
		outcome, facts[factStanding] = refusal(CodeRemoved, sentence), removed
	case u.TakeDown:
		outcome.Code, outcome.Message = CodeTakenDown, takenDown
	case strings.Contains(sentence, "no position"):
		outcome.Message = sentence
	}

	version := record.Version{Ref: write.Ref, RemoteID: id[1], Reported: write.Sent, Echo: facts}
	isNews := write.Prior == nil || write.Prior.Reported[fieldChecksum] != write.Sent[fieldChecksum]
	outcome.Root, outcome.Again = remoteOf(&version), isNews && r.code() == "UNCHANGED"
	// A duplicate goes every night, and needs no new version to say that it still is one.
	if outcome.Result == submit.Confirmed || isNews || !maps.Equal(write.Prior.Reported, write.Sent) || !maps.Equal(write.Prior.Echo, facts) {
		outcome.Versions = []record.Version{version}
	}
	return outcome
}

func refusal(code record.Code, message string) submit.Outcome {
	return submit.Outcome{Result: submit.Refused, Code: code, Message: message, Problems: []record.Problem{{Code: code, Severity: record.SeverityError, Message: message}}}
}

// stopFor returns the error for a reply that concerns the account, the URL or the service, or else nil.
func (s *session) stopFor(r *reply) *engine.Stop {
	switch {
	case r.http == http.StatusUnauthorized:
		return &engine.Stop{Kind: engine.Pause, Code: CodeUnauthorized,
			Message: fmt.Sprintf("the aggregator refused the password for %s; check ispp.username, and put the current password in ispp.password_file", s.settings.Username)}
	case r.http == http.StatusForbidden || r.code() == "FORBIDDEN_OWNER":
		return &engine.Stop{Kind: engine.Pause, Code: CodeForbidden,
			Message: "the aggregator, or a proxy before it, forbids these uploads (403); ask its administrator or your network team why"}
	case r.Status == statusFailed:
		return s.outage("it reports " + r.code())
	case r.http > http.StatusInternalServerError, r.http == http.StatusTooManyRequests, r.http == http.StatusRequestTimeout:
		return s.outage(fmt.Sprintf("status %d", r.http))
	case r.Status == "" && r.http >= http.StatusMultipleChoices && r.http < http.StatusInternalServerError:
		return s.notAggregator(r)
	}
	return nil
}

func (s *session) notAggregator(r *reply) *engine.Stop {
	return &engine.Stop{Kind: engine.Pause, Code: CodeNotAggregator,
		Message: fmt.Sprintf("%s does not answer as an ISPP aggregator does (status %d); check ispp.url, which has no /dpp part", s.settings.URL, r.http)}
}

func (s *session) outage(cause string) *engine.Stop {
	return &engine.Stop{Kind: engine.Outage, Code: engine.CodeOutage,
		Message: fmt.Sprintf("the aggregator at %s is not answering (%s); check ispp.url and the network, or try again later", s.settings.URL, cause)}
}
