package provider

import (
	"context"
	"fmt"
	"slices"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/source"
)

const sidColumn = "sid"

// A table is one of the council's own, which its mapping fits to the fields.
type table struct {
	name string
	kind ispp.Kind
	config.Table
	layout extract.Layout
}

const enhancements = "enhancements"

// loadTables returns the tables, with their files of codes read afresh and their mappings checked.
func loadTables(ctx context.Context, src config.ISPPSource) (tables []table, err error) {
	tables = []table{
		{fromChildcare, ispp.ECD, src.Childcare, layoutOf(ispp.ECD, sidColumn)},
		{fromServices, ispp.FSD, src.Services, layoutOf(ispp.FSD, sidColumn)},
		{enhancements, ispp.ECD, src.Enhancements, layoutOf(ispp.ECD, "urn")},
	}
	for i := range tables {
		t := &tables[i]
		if t.Mapping, err = t.Mapping.Load(ctx); err != nil {
			return nil, err
		}
		if err := t.Mapping.Check("ispp.source."+t.name, t.layout); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

// readSource reads every part of the source. The tables are one snapshot.
func readSource(ctx context.Context, src config.ISPPSource) (record.Extract, error) {
	result := record.Extract{Sourced: []record.Entity{Entity}}
	tables, err := loadTables(ctx, src)
	if err != nil {
		return result, err
	}
	var requests []source.Request
	for _, t := range tables {
		requests = append(requests, t.Mapping.Request(t.name, t.Spec, t.layout.Columns()))
	}
	read, err := source.Read(ctx, src.URL, record.NoPeriod, append(requests, ofstedRequest(src.Ofsted))...)
	if err != nil {
		return result, err
	}

	var additions []record.Record
	for i, t := range tables {
		switch records, err := t.records(read[i], &result); {
		case err != nil:
			return result, err
		case t.name == enhancements:
			additions = records
		default:
			result.Records = append(result.Records, records...)
		}
	}
	if ofsted := read[len(tables)]; ofsted != nil {
		if err := readOfsted(ofsted, src.LocalAuthority, additions, &result); err != nil {
			return result, err
		}
	}
	if src.Documents != "" {
		if err := readDocuments(ctx, src.Documents, &result); err != nil {
			return result, err
		}
	}
	// The aggregator has one set of identifiers for each council, whatever the kind of record.
	extract.MarkDuplicates(result.Records, tables[0].layout)
	return result, nil
}

// records reads the table's rows, which are nil if it has no source.
func (t *table) records(rows *source.Table, into *record.Extract) ([]record.Record, error) {
	if rows == nil {
		return nil, nil
	}
	rows.Unused = slices.DeleteFunc(rows.Unused, t.Mapping.Ignores)
	if t.kind == ispp.FSD && slices.ContainsFunc(rows.Unused, func(heading string) bool { return source.Fold(heading) == "consent" }) {
		return nil, fmt.Errorf("%s has a consent column, but ISPP always shows a service's address; "+
			"empty the address and postcode of any that must not be shown, and then list consent under ispp.source.services.ignore", rows.Name)
	}
	into.Notices = append(into.Notices, extract.UnusedColumns(rows, t.layout.Columns())...)
	return recordsOf(rows, t.Mapping.Apply(t.layout), t.kind, t.name)
}

func recordsOf(rows *source.Table, layout extract.Layout, kind ispp.Kind, from string) ([]record.Record, error) {
	reading, err := extract.Bind(rows, layout)
	if err != nil {
		return nil, err
	}
	records := extract.Records(reading)[0]
	for _, r := range records {
		r.Values[fieldKind], r.Values[fieldSource] = string(kind), from
	}
	return records, nil
}
