// Package draft writes a first configuration, working out its mapping from a university's own files.
//
// What is sure is written as a setting. A guess is written as a comment marked TODO, since
// a wrong one would send wrong data: until a person accepts it, the records it affects are in error.
package draft

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/rules"
	"github.com/lodge/lodge/internal/source"
)

// File is one of the university's exports.
type File struct {
	// Path is where it is, and Setting is how the configuration is to name it.
	Path, Setting string
}

// Draft is a configuration, and what a person must know about it.
type Draft struct {
	YAML string
	// Found says which table each file or sheet was taken for.
	Found []string
	// Open lists what could not be worked out. Each is marked TODO in the YAML.
	Open []string
}

// A kind is one of the three tables.
type kind struct {
	name   string
	entity record.Entity
	// marks are the fields that show a table to be of this kind, and least is how many it takes.
	marks []string
	least int
}

var kinds = []kind{
	{"trainees", fields.Student, []string{"last_name", "first_names", "date_of_birth", "hesa_id", "email", "sex", "training_route", "itt_end_date"}, 3},
	{"degrees", fields.Degree, []string{"subject", "graduation_year", "grade", "uk_degree", "institution"}, 3},
	{"placements", fields.Placement, []string{"urn", "name", "start_date"}, 2},
}

// export is one file or sheet.
type export struct {
	*source.Table
	file string
}

// values returns a column's distinct values, whatever their case, the commonest first.
func (e export) values(heading string) (values []string, counts map[string]int) {
	position, counts := slices.Index(e.Columns, heading), map[string]int{}
	first := map[string]string{}
	for _, row := range e.Rows {
		if cell := row.Cells[position]; cell != "" && row.Fault == "" {
			upper := strings.ToUpper(cell)
			if first[upper] == "" {
				first[upper], values = cell, append(values, cell)
			}
			counts[first[upper]]++
		}
	}
	slices.SortStableFunc(values, func(a, b string) int { return cmp.Compare(counts[b], counts[a]) })
	return values, counts
}

func (e export) emptyCells(heading string) int {
	position, n := slices.Index(e.Columns, heading), 0
	for _, row := range e.Rows {
		if row.Cells[position] == "" && row.Fault == "" {
			n++
		}
	}
	return n
}

// FromFiles drafts a configuration that reads the files. With no published lists it uses the
// built-in ones, and leaves what they lack to be checked by the first plan.
func FromFiles(files []File, published *rules.CodeLists) (Draft, error) {
	var exports []export
	for _, file := range files {
		tables, err := source.Survey(file.Path)
		if err != nil {
			return Draft{}, err
		}
		for _, table := range tables {
			exports = append(exports, export{table, file.Setting})
		}
	}
	byKind, unplaced := classify(exports)
	if len(byKind[fields.Student]) == 0 {
		return Draft{}, errors.New("none of the files has a header row over columns of trainees, such as a surname, date of birth and email: give --from that export, or run `lodge init` alone for an example to follow")
	}

	w := &writer{published: published}
	var sids map[string]int
	for _, k := range kinds {
		candidates := byKind[k.entity]
		if len(candidates) == 0 {
			w.absent(k)
			continue
		}
		t := newTable(k, candidates[0], sids)
		if k.entity == fields.Student {
			t.dropTemplate(len(byKind[fields.Degree]) > 0, len(byKind[fields.Placement]) > 0)
			if sid, found := t.best("sid"); found {
				_, sids = t.values(sid.heading)
			}
		}
		w.table(t, candidates[1:])
	}
	for _, e := range unplaced {
		w.found = append(w.found, fmt.Sprintf("%s: not used, as it does not look like trainees, degrees or placements", e.Name))
	}
	return Draft{YAML: settings(w.text.String()), Found: w.found, Open: w.open}, nil
}

// classify sorts the exports by the kind whose marks they have most of.
func classify(exports []export) (byKind map[record.Entity][]export, unplaced []export) {
	byKind = map[record.Entity][]export{}
	for _, e := range exports {
		var best record.Entity
		var bestShare float64
		for _, k := range kinds {
			t, marks := newTable(k, e, nil), 0
			for _, field := range k.marks {
				if _, found := t.best(field); found {
					marks++
				}
			}
			// A table of trainees may carry a degree and a school in each row too.
			if k.entity == fields.Student && marks > len(k.marks)/2 {
				best = k.entity
				break
			}
			if strings.Contains(source.Fold(cmp.Or(e.Sheet, e.Name)), strings.TrimSuffix(k.name, "s")) {
				marks++
			}
			if share := float64(marks) / float64(len(k.marks)); marks >= k.least && share > bestShare {
				best, bestShare = k.entity, share
			}
		}
		if best == "" {
			unplaced = append(unplaced, e)
		} else {
			byKind[best] = append(byKind[best], e)
		}
	}
	return byKind, unplaced
}
