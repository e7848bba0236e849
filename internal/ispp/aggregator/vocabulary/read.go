package vocabulary

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/source"
)

// Read returns the terms in a CSV file or workbook. Only the columns id and name are required.
func Read(ctx context.Context, path string) ([]Term, error) {
	tables, err := source.Read(ctx, "", 0, source.Request{
		Name: "vocabulary", Spec: source.Spec{File: path}, Columns: []string{"id", "name", "status", "top_level", "broader", "use"},
	})
	if err != nil {
		return nil, err
	}
	table := tables[0]
	if !slices.Contains(table.Columns, "id") || !slices.Contains(table.Columns, "name") || len(table.Rows) == 0 {
		return nil, fmt.Errorf("%s has no terms: it needs the columns id and name, and a row for each term", table.Name)
	}

	var terms []Term
	rowOf := map[string]source.Row{}
	for _, row := range table.Rows {
		term, err := readTerm(table, row)
		if earlier, seen := rowOf[strings.ToLower(term.ID)]; seen && err == nil {
			err = fmt.Errorf("the id %q is also at %s: keep one", term.ID, table.Origin(earlier))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", table.Origin(row), err)
		}
		rowOf[strings.ToLower(term.ID)] = row
		terms = append(terms, term)
	}
	for i, term := range terms {
		for _, id := range append([]string{term.Preferred}, term.Broader...) {
			if _, known := rowOf[strings.ToLower(id)]; id != "" && !known {
				return nil, fmt.Errorf("%s: no row has the id %q, which this one refers to: add it, or correct this row", table.Origin(table.Rows[i]), id)
			}
		}
	}
	return terms, nil
}

func readTerm(table *source.Table, row source.Row) (Term, error) {
	term := Term{ID: table.Cell(row, "id"), Name: table.Cell(row, "name"), Preferred: table.Cell(row, "use")}
	switch {
	case row.Fault != "":
		return term, errors.New(row.Fault)
	case term.ID == "" || term.Name == "":
		return term, errors.New("a term needs both an id and a name")
	case strings.ContainsRune(term.ID+term.Name, 0):
		return term, errors.New("its id or name has a NUL character: type it again")
	}
	for id := range strings.SplitSeq(table.Cell(row, "broader"), "|") {
		if id = strings.TrimSpace(id); id != "" {
			term.Broader = append(term.Broader, id)
		}
	}
	switch status := table.Cell(row, "status"); strings.ToLower(status) {
	case "", "active":
		term.Active = true
	case "deactivated":
	default:
		return term, fmt.Errorf("the status is %q: make it active or deactivated", status)
	}
	switch top := table.Cell(row, "top_level"); strings.ToLower(top) {
	case "":
		term.Top = len(term.Broader) == 0 && term.Preferred == ""
	case "true", "yes", "y", "1":
		term.Top = true
	case "false", "no", "n", "0":
	default:
		return term, fmt.Errorf("top_level is %q: make it true or false", top)
	}
	return term, nil
}
