package fields

import (
	"cmp"
	"slices"

	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/source"
)

const sidColumn = "sid"

var templatePlacementColumns = []string{"placement_1_urn", "placement_2_urn", "placement_3_urn"}

// tableLayout reads an entity from a table whose columns carry Register's field names.
func tableLayout(entity record.Entity, sid string) extract.Layout {
	layout := extract.Layout{Table: Schema.Table(entity), SIDColumn: sid, Optional: entity != Student}
	for _, f := range columnsOf(entity) {
		// A query may number the rows of an outer join, so a degree_key alone is no degree.
		layout.Fields = append(layout.Fields, extract.Field{Name: f.name, Kind: f.kind, Required: f.required == always, Borrowed: f == degreeKeyField})
	}
	if entity == Degree {
		layout.DuplicateAdvice = "to report several degrees for one student, give each its own value in a degree_key column of the degrees table"
	}
	return layout
}

// templateColumns hold degrees or placements in DfE's one-file bulk template, and identify it.
func templateColumns(entity record.Entity) []string {
	if entity == Placement {
		return templatePlacementColumns
	}
	columns := make([]string, len(degreeFields))
	for i, f := range degreeFields {
		columns[i] = cmp.Or(f.templateColumn, f.name)
	}
	return columns
}

// templateLayouts reads degrees or placements from the trainees table. It is empty if the
// table has none of the template's columns for them.
func templateLayouts(trainees *source.Table, entity record.Entity, sid string) []extract.Layout {
	columns := templateColumns(entity)
	if !hasAny(trainees, columns...) {
		return nil
	}
	if entity == Degree {
		layout := tableLayout(Degree, sid)
		layout.Fields = layout.Fields[:len(columns)] // The template has no degree_key.
		for i := range layout.Fields {
			layout.Fields[i].Column = columns[i]
		}
		return []extract.Layout{layout}
	}

	var layouts []extract.Layout
	for _, column := range columns {
		if hasAny(trainees, column) {
			layouts = append(layouts, extract.Layout{Table: Schema.Table(Placement), SIDColumn: sid, Optional: true, Fields: []extract.Field{
				{Name: "urn", Column: column, Kind: extract.Code},
				{Name: "start_date", Column: "itt_start_date", Kind: extract.Date, Required: true, Borrowed: true},
			}})
		}
	}
	return layouts
}

// traineeSIDColumn lets another column stand for sid only in the template. In any other table a
// misspelt sid would silently give every student a new identity.
func traineeSIDColumn(trainees *source.Table) string {
	isTemplate := hasAny(trainees, templateColumns(Degree)...) || hasAny(trainees, templateColumns(Placement)...)
	switch {
	case !isTemplate || hasAny(trainees, sidColumn):
		return sidColumn
	case hasAny(trainees, "provider_trainee_id"):
		return "provider_trainee_id"
	}
	return "hesa_id"
}

func hasAny(table *source.Table, columns ...string) bool {
	return slices.ContainsFunc(columns, func(column string) bool { return slices.Contains(table.Columns, column) })
}

func hasValues(table *source.Table, columns []string) bool {
	for position, column := range table.Columns {
		if slices.Contains(columns, column) && slices.ContainsFunc(table.Rows, func(row source.Row) bool { return row.Cells[position] != "" }) {
			return true
		}
	}
	return false
}
