package fields

import (
	"context"
	"fmt"
	"slices"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/rules"
	"github.com/lodge/lodge/internal/source"
)

const codeUnknownTarget record.Code = "mapping_to_unknown_code"

// Column is a column that a table may have, and so a name that its mapping may use.
type Column struct {
	Name     string
	Kind     extract.Kind
	Required bool
	// List names its code list in Register's reference data, if it has one.
	List string
}

// Columns lists the columns of an entity's table. Those of trainees include the bulk template's.
func Columns(entity record.Entity) []Column {
	columns := []Column{{Name: sidColumn, Required: true}}
	for _, f := range columnsOf(entity) {
		columns = append(columns, Column{f.name, f.kind, f.required == always, f.list})
	}
	if entity == Student {
		for i, name := range templateColumns(Degree) {
			columns = append(columns, Column{Name: name, Kind: degreeFields[i].kind, List: degreeFields[i].list})
		}
		for _, name := range templateColumns(Placement) {
			columns = append(columns, Column{Name: name, Kind: extract.Code})
		}
	}
	return columns
}

// input is the settings of one of the three tables.
type input struct {
	name    string
	entity  record.Entity
	spec    source.Spec
	mapping extract.Mapping
}

// layout has every column that the table may have.
func (in input) layout() extract.Layout {
	layout := extract.Layout{SIDColumn: sidColumn}
	for _, column := range Columns(in.entity)[1:] {
		layout.Fields = append(layout.Fields, extract.Field{Name: column.Name, Kind: column.Kind})
	}
	return layout
}

// loadInputs returns the tables in the Schema's order, with their files of codes read afresh.
func loadInputs(ctx context.Context, src config.Source) (inputs []input, err error) {
	inputs = []input{
		{"trainees", Student, src.Trainees, src.Mappings.Trainees},
		{"degrees", Degree, src.Degrees, src.Mappings.Degrees},
		{"placements", Placement, src.Placements, src.Mappings.Placements},
	}
	for i := range inputs {
		in := &inputs[i]
		if in.mapping, err = in.mapping.Load(ctx); err != nil {
			return nil, err
		}
		if err := in.mapping.Check("register.source."+in.name, in.layout()); err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

// CheckMappings finds the mistakes in the mappings that need neither the source nor Register.
func CheckMappings(ctx context.Context, src config.Source) error {
	_, err := loadInputs(ctx, src)
	return err
}

// UnknownTargets warns of each code in the mappings that Register's lists lack. The records that
// get it are in error too, but their rows are the wrong place to look.
func UnknownTargets(ctx context.Context, src config.Source, published *rules.CodeLists) ([]record.Problem, error) {
	inputs, err := loadInputs(ctx, src)
	var notices []record.Problem
	for _, in := range inputs {
		for _, column := range Columns(in.entity) {
			targets := targetsOf(in.mapping, column.Name)
			if len(targets) == 0 || len(published.Entries(column.List)) == 0 {
				continue
			}
			list := NewCodeList(column.List, published)
			for _, target := range targets {
				value, _ := extract.Normalise(target.Value, column.Kind) // loadInputs has checked it.
				if value != "" && value != extract.Others && list.Resolve(value) == "" && (column.List != "country" || value != countryGB) {
					notices = append(notices, record.Problem{
						Code: codeUnknownTarget, Severity: record.SeverityWarning, Field: column.Name,
						Message: fmt.Sprintf("%s: %s is given %q, which is not one of Register's codes; correct it there. %s", target.Where, column.Name, target.Value, list.advice(value)),
					})
				}
			}
		}
	}
	return notices, err
}

// targetsOf lists the values that a mapping can give a column.
func targetsOf(mapping extract.Mapping, column string) []extract.Setting {
	targets := slices.DeleteFunc(slices.Concat(mapping.Constants, mapping.Defaults), func(s extract.Setting) bool { return s.Key != column })
	for _, codes := range mapping.Codes {
		if codes.Key == column {
			targets = append(targets, codes.Entries...)
		}
	}
	return targets
}
