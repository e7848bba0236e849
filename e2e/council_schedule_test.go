package e2e

import (
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/sheet"
)

func TestACouncilsSchedulePublishesAWorkbook(t *testing.T) {
	t.Parallel()
	o, l := newHelpdesk(t), newListing(0)
	_, c := o.serveAggregator()
	o.enrol("lodge", c.URL, "source: {childcare: {file: childcare.xlsx}}") // whose settings are then lodge.yaml
	o.serve("worker")
	o.start("schedule", "create", "--at", farOff(0)).wait(0)

	for night, telephone := range []string{l.telephone, "01632 960999"} {
		l.telephone = telephone
		var workbook strings.Builder
		o.must(sheet.WriteWorkbook(&workbook, sheet.Sheet{Name: "childcare", Rows: [][]string{
			{"sid", "name", "provision_type", "address_1", "town", "postcode", "telephone", "created"},
			{l.sid, l.name, "CCN", l.street, "Marchford", l.postcode, l.telephone, "2024-09-01"},
		}}))
		o.write("childcare.xlsx", workbook.String())
		o.start("schedule", "trigger").wait(0)
		if r := o.awaitState(o.scheduledRuns(night + 1)[night], record.RunCompleted); r.Count(record.StateConfirmed) != 1 {
			t.Fatalf("night %d made %+v", night, r.Changes)
		}
		checkPublished(c, []listing{l}, nil)
	}
	o.says(0, `"01632 000000" -> "01632 960999"`, "history", l.sid)
}
