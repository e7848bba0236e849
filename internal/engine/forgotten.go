package engine

import (
	"slices"

	"github.com/lodge/lodge/internal/record"
)

// CodeForgotten is the notice that the source still has rows of people who were erased.
const CodeForgotten record.Code = "forgotten"

// dropForgotten takes erased subjects out of an extract, before anything of theirs can be stored or sent.
func dropForgotten(extract *record.Extract, forgotten record.Forgotten) {
	rows := len(extract.Records)
	extract.Records = slices.DeleteFunc(extract.Records, func(r record.Record) bool { return forgotten.Has(r.SID) })
	if len(extract.Records) < rows {
		extract.Notices = append(extract.Notices, record.Problem{Code: CodeForgotten, Severity: record.SeverityWarning,
			Message: "The source still has rows of people erased with `lodge forget`, which are neither stored nor sent. Remove them, or run `lodge forget SID --undo`."})
	}
}
