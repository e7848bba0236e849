package provider

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/sample"
	"github.com/lodge/lodge/internal/record"
)

const robinsStreet, robinsNumber, tookDown = "Quarry", "07700 900300", "B amend confirmed taken_down"

// misdated puts a row in error.
func misdated(row string) string { return strings.Replace(row, "2024-09-01", "last year", 1) }

// holds checks which of some texts are in the aggregator's own copy of a record.
func (c *council) holds(sid string, texts map[string]bool) {
	c.t.Helper()
	_, document := c.held(sid)
	for text, want := range texts {
		if strings.Contains(string(document.XML()), text) != want {
			c.t.Errorf("that the aggregator has %q should be %t: %s", text, want, document.XML())
		}
	}
}

func TestAWithdrawalDoesNotWaitForAnotherError(t *testing.T) {
	c := newWorld(t).council("North", "rest", robin)
	c.expect(1, "B create confirmed")
	for _, nothingWithdrawn := range []string{misdated(robin), robin + robin, "B,too,few\n",
		strings.Replace(robin, robinsNumber, "07700 9003OO", 1), strings.Replace(robin, "CMR", "CRM", 1)} {
		c.has(nothingWithdrawn)
		c.expect(0)
	}

	c.has(misdated(strings.NewReplacer(robinsNumber, "", "Robin", "Robyn").Replace(robin)))
	c.w.spoil(1, loseReply)
	c.expect(2, tookDown)
	c.holds("B", map[string]bool{robinsNumber: false, robinsStreet: true, "Robyn": false})
	c.expect(0)

	for _, refusal := range []string{misdated(withdrawn), robin + withdrawn, strings.Replace(robin, ",yes,", ",withdrawn,", 1), misdated(strings.Replace(robin, ",yes,", ",,", 1))} {
		c.has(robin)
		c.expect(1, "B amend confirmed")
		c.has(refusal)
		c.expect(1, tookDown)
		c.holds("B", map[string]bool{robinsNumber: true, robinsStreet: false, ">QB2<": true})
		c.expect(0)
	}
}

func TestAWithdrawalInAnInvalidDocument(t *testing.T) {
	c := newWorld(t).council("North", "rest")
	c.reads("documents: records")
	g, numbers := sample.New(1, nil), "ContactDetails/ContactNumber"
	childcare := must(g.ECD(1).Edit().Set(identifier, "B").Set(setting+"FaxNumber/FaxNationalNumber", "01632 111111").Build())
	service := must(g.FSD(2).Edit().Set(identifier, "F").Set(numbers+"/TelNationalNumber", "01632 222222").Set(numbers+"/@Type", "telephone").
		Set(numbers+"[2]/TelNationalNumber", "01632 333333").Set(numbers+"[2]/@Type", "mobile").Build())
	save := func(stray string, documents ...*ispp.Document) {
		for _, d := range documents {
			c.write("records/"+d.Identifier()+".xml", strings.Replace(string(d.XML()), "<DC.Title>", stray+"<DC.Title>", 1))
		}
	}
	save("", childcare, service)
	c.expect(2, "B create confirmed", "F create confirmed")
	save("<Stray/>", childcare, service)
	c.expect(0)

	save("<Stray/>", must(childcare.Edit().Set(consentPath, "0").Remove(setting+"FaxNumber").Build()), must(service.Edit().Remove(numbers).Build()))
	c.expect(2, tookDown, "F amend confirmed taken_down")
	c.holds("B", map[string]bool{"111111": false, "PostalAddress": false})
	c.holds("F", map[string]bool{"222222": false, "333333": true})
	c.expect(0)
	save("", childcare, service)
	c.expect(2, "B amend confirmed", "F amend confirmed")
	c.inStep()
}

func TestConsentGivenWithNoAnswerAndThenWithdrawn(t *testing.T) {
	c := newWorld(t).council("North", "rest", withdrawn)
	c.expect(1, "B create confirmed")
	c.w.spoil(100, func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(httptest.NewRecorder(), r)
		rw.WriteHeader(http.StatusBadGateway)
	})
	c.has(robin, acorns)
	if _, stop := c.run(); stop == nil {
		t.Fatal("a run that got no answers did not stop")
	}
	c.holds("B", map[string]bool{robinsStreet: true})

	c.w.fault.Store(nil)
	c.has(misdated(withdrawn), misdated(strings.Replace(acorns, ",yes,", ",no,", 1)))
	c.expect(1, tookDown)
	c.holds("B", map[string]bool{robinsStreet: false})
	// The other has no version to fall back on.
	problems := must(c.Preview(t.Context(), record.Request{}, false)).Subjects[0].Records[0].Problems
	if !slices.ContainsFunc(problems, func(p record.Problem) bool { return p.Code == CodeStillShown }) {
		t.Errorf("the problems are %v", problems)
	}
}

func TestALostConsentDoesNotShowAnAddress(t *testing.T) {
	c := newWorld(t).council("North", "rest", strings.Replace(acorns, ",yes,", ",no,", 1))
	c.expect(1, "A create confirmed")
	c.write("childcare.csv", strings.Replace(header, "consent", "Show address", 1)+strings.Replace(acorns, ",yes,", ",no,", 1))
	c.expect(0)
	c.holds("A", map[string]bool{"Oak Road": false})
	c.has(acorns)
	c.expect(1, "A amend confirmed")
}

func TestATakeDownRevivesNothing(t *testing.T) {
	c := newWorld(t).council("North", "rest", robin)
	c.expect(1, "B create confirmed")
	c.decide(aggregator.Hold, "B")
	c.has(strings.Replace(robin, "Robin", "Robyn", 1))
	c.expect(1, "B amend refused removed")
	c.has(misdated(withdrawn))
	c.expect(0)
}

func TestAnOverrideWithholdsTheAddressOfAMalformedRow(t *testing.T) {
	c := newWorld(t).council("North", "rest", robin)
	c.expect(1, "B create confirmed")
	c.has("B,too,few\n")
	must(c.Override(t.Context(), record.NoPeriod, engine.Target{SID: "B", Field: "consent"}, "no", "She rang", "test"))
	c.expect(1, tookDown)
	c.holds("B", map[string]bool{robinsNumber: true, robinsStreet: false})
	c.expect(0)
}

func TestAnOldOverrideDoesNotUndoAWithdrawal(t *testing.T) {
	c := newWorld(t).council("North", "rest", strings.NewReplacer(",yes,", ",,", robinsNumber, "ask us").Replace(robin))
	for field, value := range map[string]string{"consent": "yes", "telephone": robinsNumber} {
		must(c.Override(t.Context(), record.NoPeriod, engine.Target{SID: "B", Field: field}, value, "She rang", "test"))
	}
	c.expect(1, "B create confirmed")
	c.holds("B", map[string]bool{robinsNumber: true, robinsStreet: true})
	c.has(strings.Replace(withdrawn, robinsNumber, "", 1))
	c.expect(1, "B amend confirmed")
	c.holds("B", map[string]bool{robinsNumber: false, robinsStreet: false})
}

func TestAProviderThatHasStoppedCanWithdrawConsent(t *testing.T) {
	const nursery = "ZA000001"
	c := newWorld(t).council("North", "rest")
	c.reads("ofsted: {file: o.csv, local_authority: Northshire}, enhancements: {file: e.csv}")
	c.write("o.csv", ofstedFile)
	c.write("e.csv", "urn,consent\n")
	c.expect(1, nursery+" create confirmed")
	c.write("o.csv", strings.Replace(ofstedFile, "Active", "Resigned", 1))
	c.write("e.csv", "urn,consent\n"+nursery+",no\n")
	c.expect(1, nursery+" amend confirmed taken_down", nursery+" delete held removal_needed")
	c.holds(nursery, map[string]bool{"Oak Road": false})
}

func TestWhatOfstedRedactsIsNotShown(t *testing.T) {
	const nursery, refuge = "ZA000001", "REDACTED,REDACTED,REDACTED,Redacted"
	c := newWorld(t).council("North", "rest")
	c.reads("ofsted: {file: o.csv, local_authority: Northshire}, enhancements: {file: e.csv}")
	enhance := func(rows string) {
		c.write("e.csv", "urn,name,address_1,town,postcode,telephone,consent,description\n"+rows)
	}
	c.write("o.csv", ofstedFile)
	enhance("ZA000001,,,,,01632 960001,,\nZA000002,,7 Quarry Close,Southmere,QB2 3DD,07700 900300,yes,\n")
	c.expect(1, nursery+" create confirmed")

	c.write("o.csv", strings.Replace(ofstedFile, "Acorns Nursery,1 Oak Road,Marchford,QA1 1AA", refuge, 1))
	c.expect(1, nursery+" amend confirmed taken_down", nursery+" delete held removal_needed")
	c.holds(nursery, map[string]bool{"Oak Road": false, "960001": false})
	c.expect(0, nursery+" delete held removal_needed")
	if rows := must(c.Reports(t.Context(), record.NoPeriod))[0].Section("removals").Rows; len(rows) != 1 {
		t.Errorf("the list of removals is %q", rows)
	}

	enhance("ZA000001,Haven,Larkspur Cottage,,QA1 1AA,,,Come to Larkspur Cottage\n")
	c.expect(1, nursery+" amend confirmed")
	c.holds(nursery, map[string]bool{"Haven": true, "Larkspur": false, "QA1 1AA": false, "edacted": false})
	agrees := "ZA000001,Haven,1 Oak Road,Marchford,QA1 1AA,,yes,\n"
	enhance(agrees)
	c.expect(1, nursery+" amend confirmed")
	c.holds(nursery, map[string]bool{"Oak Road": true})
	enhance("za000001,,,,,,no,\n" + agrees)
	c.expect(1, nursery+" amend confirmed taken_down")
	c.holds(nursery, map[string]bool{"Oak Road": false})
}
