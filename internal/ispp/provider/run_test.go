package provider

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/record"
)

var withdrawn = strings.Replace(robin, ",yes,", ",no,", 1)

func TestARemovedValueAndAWithdrawnConsentGoAtOnce(t *testing.T) {
	w := newWorld(t)
	for protocol, rows := range map[string][2]string{"rest": {acorns, robin}, "soap": {
		"A,Beech House & <Co>,CCN,9 Beech Way,Eastby,QC1 1AA,01632 960001,yes,2024-09-01\n", "B,Sam Sample,CMR,2 Quarry Rise,Eastby,QD2 3DD,07700 900301,yes,2024-09-01\n",
	}} {
		c := w.council(protocol, protocol, rows[:]...)
		changes := c.expect(2, "A create confirmed", "B create confirmed")
		if changes[0].RemoteID != c.id("A") {
			t.Errorf("stored the identifier %q", changes[0].RemoteID)
		}
		c.inStep()

		c.has(strings.Replace(rows[0], "01632 960001", "", 1), strings.Replace(rows[1], ",yes,", ",no,", 1))
		changes = c.expect(2, "A amend confirmed", "B amend confirmed")
		if want := []record.FieldChange{{Field: "telephone", From: "01632 960001"}}; !slices.Equal(changes[0].Fields, want) {
			t.Errorf("the change shows %v, want %v", changes[0].Fields, want)
		}
		if _, document := c.held("B"); !document.Withheld() || bytes.Contains(document.XML(), []byte("Quarry")) {
			t.Errorf("the address is still at the aggregator: %s", document.XML())
		}
		c.inStep()

		must(c.Override(t.Context(), record.NoPeriod, engine.Target{SID: "A", Field: "authoritative"}, "Yes", "Ours", "test"))
		c.expect(1, "A amend confirmed")
		if item, _ := c.held("A"); !item.Authoritative {
			t.Errorf("the authoritative flag did not arrive by %s", protocol)
		}
	}
}

func TestADuplicateGoesAgainUntilItIsSettled(t *testing.T) {
	w := newWorld(t)
	north, south := w.council("North", "rest", acorns), w.council("South", "soap", acorns, robin)
	north.expect(1, "A create confirmed")
	south.expect(2, "A create refused duplicate", "B create confirmed")
	message := south.expect(1, "A amend refused duplicate")[0].Message

	primary := w.url + "/dpp/resource/" + north.id("A") + "/stream/ECD"
	rows := must(south.Reports(t.Context(), record.NoPeriod))[1].Sections[0].Rows
	if want := []string{"A", "Acorns Nursery", south.id("A"), "North", primary}; len(rows) != 1 || !slices.Equal(rows[0], want) || !strings.Contains(message, primary) {
		t.Errorf("the report has %q, want %q; the message is %q", rows, want, message)
	}
	if versions := must(south.Ledger.Submitted(t.Context(), []string{"A"}, 1<<62))["A"]; versions[0].ID > 3 {
		t.Error("sending it again added a version")
	}
	south.decide(aggregator.Promote, "A")
	south.expect(1, "A amend confirmed")
	south.inStep()
}

func TestARecordThatLeavesIsListedAndOneThatComesBackIsPublished(t *testing.T) {
	c := newWorld(t).council("North", "rest", acorns, robin)
	c.expect(2, "A create confirmed", "B create confirmed")
	removals := func() [][]string { return must(c.Reports(t.Context(), record.NoPeriod))[0].Section("removals").Rows }

	c.has(acorns, robin[1:])
	if c.expect(0, "B delete held removal_unsure"); len(removals()) > 0 {
		t.Error("a row with no SID put a record on the list")
	}
	for _, unlink := range []bool{false, true} {
		c.has(acorns)
		c.expect(0, "B delete held removal_needed")
		if rows := removals(); len(rows) != 1 || rows[0][1] != "Robin Example" || rows[0][2] != c.id("B") {
			t.Errorf("the list is %q", rows)
		}
		c.decide(aggregator.Remove, "B")
		want := "B amend confirmed"
		if unlink {
			must(c.Unlink(t.Context(), "B", "test"))
			must(c.Ledger.DropDoubt(t.Context(), "B"))
			c.expect(0)
			want = "B create confirmed"
		}
		c.has(acorns, robin)
		c.expect(3, want)
		c.inStep()
	}

	c.decide(aggregator.Hold, "B")
	c.has(acorns, withdrawn)
	c.expect(1, "B amend refused removed")
	c.decide(aggregator.Restore, "B")
	c.expect(1, "B amend confirmed")
	c.inStep()
}

func TestAnUploadWithNoAnswerIsSimplySentAgain(t *testing.T) {
	w := newWorld(t)
	c := w.council("North", "rest", robin)
	w.spoil(1, loseReply)
	c.expect(2, "B create confirmed")
	c.has(withdrawn)
	c.expect(1, "B amend confirmed")
	c.inStep()
}

func TestAnUploadThatLandsAfterALaterOneIsPutRight(t *testing.T) {
	w := newWorld(t)
	c := w.council("North", "rest", robin)
	stragglers := make(chan func(), 1)
	w.spoil(1, func(_ http.ResponseWriter, r *http.Request, next http.Handler) {
		late := r.Clone(context.WithoutCancel(r.Context()))
		late.Body = io.NopCloser(bytes.NewReader(must(io.ReadAll(r.Body))))
		stragglers <- func() { next.ServeHTTP(httptest.NewRecorder(), late) }
		panic(http.ErrAbortHandler)
	})
	c.expect(2, "B create confirmed")
	c.expect(0)
	c.has(withdrawn)
	c.expect(1, "B amend confirmed")

	(<-stragglers)()
	if _, document := c.held("B"); document.Withheld() {
		t.Fatal("the old upload did not land")
	}
	must(w.pool.Exec(t.Context(), `UPDATE lodge.subjects SET unanswered_until = unanswered_until - $1::interval`, 3*time.Minute))
	c.expect(1, "B amend confirmed")
	c.inStep()
}

func TestAnOutagePausesTheRunAndTrustsNothingThatItSent(t *testing.T) {
	w := newWorld(t)
	c := w.council("North", "rest", robin)
	c.expect(1, "B create confirmed")
	w.spoil(100, func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(httptest.NewRecorder(), r)
		rw.WriteHeader(http.StatusGatewayTimeout)
	})
	c.has(acorns, withdrawn)
	if _, stop := c.run(); stop == nil || stop.Kind != engine.Outage {
		t.Fatalf("got %v, want an outage", stop)
	}
	// The source goes back to what was submitted, but the aggregator has both of those uploads.
	w.fault.Store(nil)
	c.has(robin)
	c.expect(1, "B amend confirmed", "A delete held removal_needed")
	must(c.Ledger.DropDoubt(t.Context(), "A"))
	must(w.pool.Exec(t.Context(), `UPDATE lodge.subjects SET unanswered_until = now()`))
	c.expect(1, "B amend confirmed")
	c.inStep()
}

func TestWhatIsNotTheRecordsFaultPausesTheRun(t *testing.T) {
	w := newWorld(t)
	for _, protocol := range []string{"rest", "soap"} {
		c := w.council(protocol, protocol, acorns)
		if probe := must(c.Connect()).Probe(t.Context()); probe.TokenErr != nil || probe.VersionErr != nil {
			t.Errorf("%s: %+v", protocol, probe)
		}
		c.write("ispp.password", "wrong")
		if _, stop := c.run(); stop == nil || stop.Code != CodeUnauthorized || must(c.Connect()).Probe(t.Context()).TokenErr == nil {
			t.Errorf("%s with a wrong password: %v", protocol, stop)
		}
	}
	c := w.council("North", "rest", acorns)
	for status, code := range map[int]record.Code{403: CodeForbidden, 404: CodeNotAggregator, 302: CodeNotAggregator, 503: engine.CodeOutage} {
		w.spoil(100, func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) { rw.WriteHeader(status) })
		id, stop := c.run()
		if state := must(c.Ledger.Changes(t.Context(), id))[0].State; stop == nil || stop.Code != code || state != record.StateReady {
			t.Errorf("status %d gave %v, and left the change %s", status, stop, state)
		}
	}
	w.spoil(100, func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
	c.expect(12, "A create refused no_answer")
}
