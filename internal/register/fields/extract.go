package fields

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/source"
)

const (
	codeTemplateIgnored record.Code = "template_columns_ignored"
	codeInvalidTRN      record.Code = "invalid_trn"
)

// Extract reads the source as one snapshot: students, then degrees, then placements, each in
// the order of its rows. A bad row becomes a record with an error, so several records can
// share a Ref; all of them are then in error. An error means that nothing can be trusted.
func Extract(ctx context.Context, src config.Source, period record.Period) (record.Extract, error) {
	result, readings, mapping, err := open(ctx, src, period)
	if err != nil {
		return record.Extract{}, err
	}
	result.Records = completed(slices.Concat(extract.Records(readings...)...), mapping)
	return result, nil
}

// ExtractInParts is Extract for a caller that need not hold every record at once.
func ExtractInParts(ctx context.Context, src config.Source, period record.Period) (record.Extract, []func() []record.Record, error) {
	result, readings, mapping, err := open(ctx, src, period)
	if err != nil {
		return record.Extract{}, nil, err
	}
	parts := extract.Parts(readings...)
	for i, part := range parts {
		parts[i] = func() []record.Record { return completed(part(), mapping) }
	}
	return result, parts, nil
}

func completed(records []record.Record, trainees extract.Mapping) []record.Record {
	for i := range records {
		complete(&records[i], trainees)
	}
	return records
}

// open reads the tables, and returns an extract with no records yet.
func open(ctx context.Context, src config.Source, period record.Period) (result record.Extract, readings []*extract.Reading, mapping extract.Mapping, err error) {
	if src.Trainees.IsZero() {
		return result, nil, mapping, errors.New("there is no source of trainees: set register.source.trainees.file or register.source.trainees.query")
	}
	inputs, err := loadInputs(ctx, src)
	if err != nil {
		return result, nil, mapping, err
	}
	requests := make([]source.Request, len(inputs))
	for i, in := range inputs {
		requests[i] = in.mapping.Request(in.name, in.spec, in.layout().Columns())
	}
	tables, err := source.Read(ctx, src.URL, period, requests...)
	if err != nil {
		return result, nil, mapping, err
	}

	trainees := tables[0]
	for i, schema := range Schema {
		entity, own := schema.Entity, tables[i]
		if own != nil {
			own.Unused = slices.DeleteFunc(own.Unused, inputs[i].mapping.Ignores)
			result.Notices = append(result.Notices, extract.UnusedColumns(own, requests[i].Columns)...)
		}
		if own != nil && entity != Student && hasValues(trainees, templateColumns(entity)) {
			result.Notices = append(result.Notices, templateIgnored(trainees, own, entity))
		}

		table, layouts := sourceOf(entity, own, trainees)
		if len(layouts) == 0 {
			continue
		}
		for j := range layouts {
			layouts[j] = inputs[slices.Index(tables, table)].mapping.Apply(layouts[j])
		}
		reading, err := extract.Bind(table, layouts...)
		if err != nil {
			return result, nil, mapping, err
		}
		if own != nil && entity == Placement && !hasAny(own, "urn", "name") {
			return result, nil, mapping, fmt.Errorf("%s has neither a urn nor a name column: add one, or name your own heading for it under columns in the settings", own.Name)
		}
		readings, result.Sourced = append(readings, reading), append(result.Sourced, entity)
	}
	return result, readings, inputs[0].mapping, nil
}

// sourceOf chooses between an entity's own table, which may be nil, and the template's columns.
func sourceOf(entity record.Entity, own, trainees *source.Table) (*source.Table, []extract.Layout) {
	switch {
	case entity == Student:
		return trainees, []extract.Layout{tableLayout(Student, traineeSIDColumn(trainees))}
	case own != nil:
		return own, []extract.Layout{tableLayout(entity, sidColumn)}
	}
	return trainees, templateLayouts(trainees, entity, traineeSIDColumn(trainees))
}

func templateIgnored(trainees, used *source.Table, entity record.Entity) record.Problem {
	return record.Problem{
		Code: codeTemplateIgnored, Severity: record.SeverityWarning,
		Message: fmt.Sprintf("%s: the values in its %s columns are not read, because %ss come from %s; move them there, or remove register.source.%ss",
			trainees.Name, entity, entity, used.Name, entity),
	}
}

// complete applies the rules of reading that a field table cannot state.
func complete(rec *record.Record, mapping extract.Mapping) {
	if extract.IsMalformed(rec) {
		return
	}
	switch rec.Entity {
	case Student:
		if rec.Values["provider_trainee_id"] == "" && !hasError(rec, "provider_trainee_id") {
			rec.Values.Set("provider_trainee_id", rec.SID)
		}
		completeTRN(rec)
		completeOutcomes(rec, mapping)
	case Placement:
		if rec.Values["urn"] == "" && rec.Values["name"] == "" && !hasError(rec, "urn") && !hasError(rec, "name") {
			extract.AddError(rec, record.CodeRequired, "name", "urn and name both have no value, and a placement needs one of them; give the school's URN or its name")
		}
	}
}

// completeTRN drops a TRN that cannot be one. It is never sent, so it need not stop the student.
func completeTRN(rec *record.Record) {
	const length, shortest = 7, 5
	for i := range rec.Problems {
		if rec.Problems[i].Field == trnField.name {
			rec.Problems[i].Severity = record.SeverityWarning
			delete(rec.Values, trnField.name)
		}
	}
	written, given := rec.Values[trnField.name]
	if !given {
		return
	}
	// Older records write a TRN as 99/12345, and a spreadsheet drops its leading zeros.
	trn := strings.ReplaceAll(written, "/", "")
	if isDigits(trn) && len(trn) >= shortest && len(trn) <= length {
		rec.Values[trnField.name] = strings.Repeat("0", length-len(trn)) + trn
		return
	}
	delete(rec.Values, trnField.name)
	extract.AddWarning(rec, codeInvalidTRN, trnField.name, fmt.Sprintf("trn is %q, which is not %d digits, so it is not used; correct it or leave it empty", written, length))
}

func hasError(rec *record.Record, field string) bool {
	return slices.ContainsFunc(rec.Problems, func(p record.Problem) bool { return p.Field == field && p.Severity == record.SeverityError })
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
