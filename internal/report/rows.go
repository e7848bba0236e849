package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lodge/lodge/internal/record"
)

// Results of a source row, from the least pressing to the most.
var results = []string{"passed", "warning", "needs approval", "held", "refused", "error"}

// statusRank orders the statuses of records that share a row, from the least notable.
var statusRank = []record.Status{record.StatusUnchanged, record.StatusAmended, record.StatusNew, record.StatusDelete, record.StatusError}

// Rows gives a header, and then one row for each row of the source, in the source's order. A row
// that holds several records shows the most pressing result among them. Obsolete records have no
// row in the source, and come last.
func (report *Report) Rows() [][]string {
	changesOf := map[record.Ref][]Change{}
	for _, change := range report.Changes {
		changesOf[change.ref] = append(changesOf[change.ref], change)
	}
	records := slices.Clone(report.Records)
	slices.SortStableFunc(records, func(a, b Record) int {
		aSource, aLine := splitOrigin(a.Origin)
		bSource, bLine := splitOrigin(b.Origin)
		if a.Origin == "" || b.Origin == "" {
			return cmp.Compare(b.Origin, a.Origin)
		}
		return cmp.Or(cmp.Compare(aSource, bSource), aLine-bLine)
	})

	rows := [][]string{{"source", "row", "sid", "name", "entity", "record", "result", "status", "register_id", "changes", "fields", "codes", "problems"}}
	for len(records) > 0 {
		n := 1
		for n < len(records) && records[0].Origin != "" && records[n].Origin == records[0].Origin {
			n++
		}
		rows, records = append(rows, rowFor(records[:n], changesOf)), records[n:]
	}
	return rows
}

// splitOrigin parts "trainees.csv line 12" into its file or query, and its number.
func splitOrigin(origin string) (source string, line int) {
	for _, word := range []string{" line ", " row "} {
		if i := strings.LastIndex(origin, word); i >= 0 {
			if line, err := strconv.Atoi(origin[i+len(word):]); err == nil {
				return strings.TrimSuffix(origin[:i], ","), line
			}
		}
	}
	return origin, 0
}

func rowFor(records []Record, changesOf map[record.Ref][]Change) []string {
	var result, status int
	var changes, fields, codes, messages []string
	note := func(as string, field string, code record.Code, message string) {
		result = max(result, slices.Index(results, as))
		if field != "" && !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
		if !slices.Contains(codes, string(code)) {
			codes = append(codes, string(code))
		}
		if !slices.Contains(messages, message) {
			messages = append(messages, message)
		}
	}
	for _, r := range records {
		status = max(status, slices.Index(statusRank, r.Status))
		for _, problem := range r.Problems {
			as := string(problem.Severity)
			if problem.Severity == record.SeverityError && r.Status != record.StatusError {
				as = "refused"
			}
			note(as, problem.Field, problem.Code, strings.TrimPrefix(problem.Message, r.Origin+": "))
		}
		for _, c := range changesOf[r.ref] {
			changes = append(changes, fmt.Sprintf("%s %s (%s)", c.Kind, c.Entity, c.State))
			if as := map[record.State]string{record.StateHeld: "held", record.StateProposed: "needs approval"}[c.State]; as != "" {
				note(as, "", c.Code, c.Message)
			}
		}
	}

	first := records[0]
	source, line := splitOrigin(first.Origin)
	number := ""
	if line > 0 {
		number = strconv.Itoa(line)
	}
	return []string{source, number, first.SID, first.Name, string(first.Entity), first.Title, results[result], string(statusRank[status]), first.RemoteID,
		strings.Join(changes, "; "), strings.Join(fields, "; "), strings.Join(codes, "; "), strings.Join(messages, "\n")}
}

// AddRefusals marks records that are still to be sent with the reasons why the register last refused them.
func (report *Report) AddRefusals(refused []record.Change) {
	problems := map[record.Ref][]record.Problem{}
	for _, change := range refused {
		problems[change.Ref] = append(problems[change.Ref], change.Problems...)
	}
	// One that the register stored but would not publish is unchanged, and goes again all the same.
	going := map[record.Ref]bool{}
	for _, change := range report.Changes {
		if change.State == record.StateReady {
			going[change.ref] = true
		}
	}
	for i := range report.Records {
		if r := &report.Records[i]; r.Status == record.StatusNew || r.Status == record.StatusAmended || r.Status == record.StatusUnchanged && going[r.ref] {
			for _, problem := range problems[r.ref] {
				problem.Message = "In the last run: " + problem.Message
				r.Problems = append(slices.Clip(r.Problems), problem)
			}
		}
	}
}
