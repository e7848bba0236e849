package e2e

import (
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/web/webtest"
)

func TestACouncilOfficerInABrowser(t *testing.T) {
	t.Parallel()
	const (
		header = "sid,name,provision_type,address_1,town,postcode,telephone,consent,created\n"
		shared = "A,Acorns Nursery,CCN,1 Oak Road,Marchford,QA1 1AA,01632 960001,yes,2024-09-01\n"
		robin  = "B,Robin Example,CMR,7 Quarry Close,Southmere,QB2 3DD,07700 900300,yes,2024-09-01\n"
		club   = "C,Beech Club <b>,CCN,9 Beech Way,Eastby,QC1 1AA,ask us,yes,2024-09-01\n"
		leaver = "D4,Dormouse Playgroup,CCN,3 Mill Lane,Eastby,QC2 1AA,,yes,2024-09-01\n"
	)
	o := newHelpdesk(t)
	_, c := o.serveAggregator()
	o.write("north.csv", header+shared)
	o.lodge(0, "run", o.enrol("North", c.URL, "source: {childcare: {file: north.csv}}"))
	o.write("south.csv", header+shared+robin+club+leaver)
	b := webtest.NewBrowser(t)
	b.Open(o.serve("serve", o.enrol("South", c.URL, "source: {childcare: {file: south.csv}}")).consoleLink)
	sees := func(name string, texts ...string) {
		t.Helper()
		b.Await(texts...)
		b.Audit("council-" + name)
		for _, word := range []string{"trainee", "student", "register ", "register’s", "trn", "period", "academic", "sign-off"} {
			// A childcare provider is on Ofsted's registers.
			if text := strings.ToLower(b.Text()); strings.Contains(strings.ReplaceAll(text, "y register", ""), word) {
				t.Errorf("%s says %q: %s", name, word, text)
			}
		}
	}

	b.Follow("Preview the plan")
	sees("plan", "Robin Example")
	b.Follow("Start the run")
	sees("run", "Completed", "Refused (1)", "owner North")
	if rows := o.start("export", "-", "--config=South.yaml").wait(0).stdout.String(); !strings.Contains(rows, ",A,Acorns Nursery,record,,refused,") {
		t.Errorf("the export does not show the duplicate as refused:\n%s", rows)
	}
	b.Follow("Overview")
	sees("overview", "2 records in step", "2 records in error")
	b.Follow("Problems")
	sees("problems", "Duplicates another record")
	b.Visit("/record?sid=A")
	sees("duplicate", "Primary’s owner North", c.URL+"/dpp/resource/")

	b.Visit("/find")
	b.Type("Name, identifier", "beech")
	b.Follow("Search")
	b.Follow("Beech Club <b>")
	b.Follow("Override the value")
	b.Type("Value to report", "01632 960002")
	b.Type("Reason", "Confirmed by email")
	b.Follow("Save the override")
	sees("overridden", "Reported as 01632 960002 in place of ask us", "In Lodge Waiting")

	o.write("south.csv", header+shared+strings.Replace(robin, "yes,2024-09-01", "no,last year", 1)+club)
	b.Visit("/")
	b.Follow("Preview the plan")
	b.Await("Robin Example")
	b.Follow("Start the run")
	sees("second-run", "Completed", "Done (2)", "Held (1)")
	if found := c.Search("Authority=South"); found.Total != 3 || strings.Contains(strings.Join(found.Each("address.line1"), " "), "Quarry") {
		t.Errorf("a parent finds %d records, at %q", found.Total, found.Each("address.line1"))
	}
	b.Visit("/record?sid=B")
	sees("taken-down", "keeps its last version")

	b.Follow("Reports")
	b.Follow("Records to remove")
	b.Follow("Make the report")
	sees("removals", "The aggregator still has 1 record", "Dormouse Playgroup")
	b.Follow("D4")
	b.Press("Has it been removed")
	b.Follow("Unlink")
	b.Await("off the list of removals")
	o.start("report", "removals", "--config=South.yaml").wait(0)
}
