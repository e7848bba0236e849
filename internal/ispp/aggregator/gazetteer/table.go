package gazetteer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lodge/lodge/internal/source"
)

var (
	// The finest code that a row has is the one that it positions.
	codeColumns  = []string{"postcode", "pcds", "sector", "outcode"}
	tableColumns = slices.Concat(codeColumns,
		[]string{"lat", "latitude", "lon", "long", "lng", "longitude", "easting", "northing", "town", "region", "country"})
)

// table reads a CSV file or workbook with a header: positions of codes, names of outcodes, or both.
func (r *Reader) table(ctx context.Context, name string) error {
	tables, err := source.Read(ctx, "", 0, source.Request{Name: "gazetteer", Spec: source.Spec{File: name}, Columns: tableColumns})
	if err != nil {
		return err
	}
	table := tables[0]
	has := func(columns ...string) bool {
		return slices.ContainsFunc(columns, func(c string) bool { return slices.Contains(table.Columns, c) })
	}
	hasDegrees := has("lat", "latitude") && has("lon", "long", "lng", "longitude")
	hasGrid := has("easting") && has("northing")
	hasNames := has("outcode") && has("town", "region")
	if !has(codeColumns...) || !hasDegrees && !hasGrid && !hasNames {
		return fmt.Errorf("%s lacks the columns of a gazetteer: it needs postcode, sector or outcode, with lat and lon or with easting and northing; or outcode, with town or region", table.Name)
	}

	for _, row := range table.Rows {
		if row.Fault != "" {
			return fmt.Errorf("%s: %s", table.Origin(row), row.Fault)
		}
		cell := func(columns ...string) string { return table.Cell(row, columns...) }
		var entries []Entry
		keep := func(entry Entry, ok bool, failed error) {
			if err = cmp.Or(err, failed); ok {
				entries = append(entries, entry)
			}
		}
		if hasDegrees {
			keep(positioned(cell(codeColumns...), cell("lat", "latitude"), cell("lon", "long", "lng", "longitude")))
		}
		if hasGrid && len(entries) == 0 {
			keep(gridded(cell(codeColumns...), cell("easting"), cell("northing")))
		}
		if place := (Entry{Town: cell("town"), Region: cell("region"), Country: cell("country")}); hasNames && place.IsPlace() {
			keep(place.coded(cell("outcode")))
		}
		if err != nil {
			return fmt.Errorf("%s %w: correct or remove the row", table.Origin(row), err)
		}
		if len(entries) == 0 {
			r.Unpositioned++
		}
		for _, entry := range entries {
			if err := r.add(entry); err != nil {
				return err
			}
		}
	}
	return nil
}
