package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/lodge/lodge/internal/record"
)

func (p *page) table(report *Report, schema record.Schema) {
	total := 0
	for _, counts := range report.Entities {
		for _, n := range counts {
			total += n
		}
	}
	if total == 0 && report.State != record.RunPlanned && report.State != record.RunCompleted {
		return // it has no plan yet
	}
	header := fmt.Sprintf("%-10s", "")
	for _, status := range record.Statuses {
		header += fmt.Sprintf("%11s", status)
	}
	p.line(0, p.paint(faint, header))
	for _, table := range schema {
		row := fmt.Sprintf("%-10s", table.Entity)
		for _, status := range record.Statuses {
			row += fmt.Sprintf("%11d", report.Entities[table.Entity][status])
		}
		p.line(0, row)
	}
	p.line(0)
}

// closing says where things stand, and what to do next.
func (p *page) closing(report *Report) {
	for _, answer := range report.Answers {
		if answer.Refusal != "" {
			p.line(0, p.paint(yellow, fmt.Sprintf("Refused %s from %s: %s.", answer.Verdict, answer.By, answer.Refusal)))
		}
	}
	requests := fmt.Sprintf("(%s, %s)", Plural(report.Requests.Read, "read"), Plural(report.Requests.Write, "write"))
	if report.State == record.RunPlanned {
		p.line(0, p.paint(bold, "Plan"+report.forPeriod()+":"), report.tally())
		if report.Count(record.StateReady, record.StateApproved, record.StateProposed) > 0 {
			p.line(0, "Nothing has been sent. `lodge run` with the same options carries this out.")
		}
		return
	}

	state := strings.ReplaceAll(string(report.State), "_", " ")
	if report.Stage != "" {
		state += " (" + string(report.Stage) + ")"
	}
	headline := p.paint(bold, fmt.Sprintf("Run %s%s, %s", report.Run, report.forPeriod(), state))
	if len(report.Changes) == 0 && report.State != record.RunCompleted {
		p.line(0, headline+".")
	} else {
		p.line(0, headline+":", report.tally(), p.paint(faint, requests))
	}
	switch report.State {
	case record.RunPaused:
		p.line(0, p.paint(red, report.Message+"."))
		p.line(0, p.paint(plain, "Then run `lodge retry "+report.Run+p.CommandFlags+"`."))
	case record.RunFailed:
		p.line(0, p.paint(red, report.Message+"."))
	case record.RunCancelled:
		if report.Message != "" {
			p.line(0, p.paint(plain, "It was "+report.Message+"."))
		}
	case record.RunSuperseded:
		p.line(0, "Run "+report.Successor+" has taken its place.")
	case record.RunAwaitingApproval:
		if !p.NoHints {
			p.approvalHint(report)
		}
	default:
	}
}

// approvalHint gives each irreversible kind a command of its own, so that none is pasted along with a delete.
func (p *page) approvalHint(report *Report) {
	var kinds, irreversible []string
	flagged := false
	for _, c := range report.Changes {
		if c.State != record.StateProposed {
			continue
		}
		flagged = flagged || len(c.Flags) > 0
		list := &kinds
		if c.Kind.Irreversible() {
			list = &irreversible
		}
		if !slices.Contains(*list, string(c.Kind)) {
			*list = append(*list, string(c.Kind))
		}
	}
	var selections []string
	if slices.Equal(kinds, []string{string(record.KindDelete)}) {
		selections = []string{""}
	} else if len(kinds) > 0 {
		selections = []string{" --kind " + strings.Join(kinds, ",")}
	}
	for _, kind := range irreversible {
		selections = append(selections, " --kind "+kind)
	}
	for _, selection := range selections {
		arguments := report.Run + selection + p.CommandFlags
		p.line(0)
		p.line(2, "To approve:", p.paint(cyan, "lodge approve "+arguments))
		p.line(2, "To reject: ", p.paint(cyan, "lodge reject "+arguments))
	}
	if len(irreversible) > 0 {
		p.line(2, "Lodge cannot undo those marked *. To approve only some, name their [ID] in place of --kind.")
	}
	if flagged {
		p.line(2, "Those marked ! are left out unless you name their [ID] or add --force.")
	}
}

func (report *Report) tally() string {
	var parts []string
	add := func(n int, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, what))
		}
	}
	add(report.Count(record.StateConfirmed), "done")
	add(report.Count(record.StateReady, record.StateApproved), "ready")
	add(report.Count(record.StateSending), "in flight")
	add(report.Count(record.StateProposed), "to approve")
	add(report.Count(record.StateHeld), "held")
	add(report.Count(record.StateRefused), "refused")
	add(report.Count(record.StateRejected), "rejected")
	add(report.Count(record.StateDropped, record.StateStale, record.StateExpired), "not sent")
	add(report.Errors(), "in error")
	if len(parts) == 0 {
		return "nothing to send."
	}
	return strings.Join(parts, ", ") + "."
}

// Plural counts things that take an s.
func Plural(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// WriteRuns lists runs, one to a line.
func WriteRuns(w io.Writer, runs []Summary, style Style) error {
	if len(runs) == 0 {
		_, err := io.WriteString(w, style.Suggesting("There have been no runs. `lodge plan` shows what one would do.\n"))
		return err
	}
	var text strings.Builder
	period := func(cell string) string { return map[bool]string{true: cell + "\t"}[runs[0].Period != ""] }
	text.WriteString("RUN\t" + period("PERIOD") + "STATE\tSTARTED\tWRITES\tERRORS\n")
	for _, run := range runs {
		fmt.Fprintf(&text, "%s\t%s%s\t%s\t%d\t%d\n", run.Run, period(run.Period), run.State,
			run.StartedAt.Local().Format(timeLayout), run.Requests.Write, run.Errors())
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, text.String()); err != nil {
		return err
	}
	return table.Flush()
}
