package sample

import (
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
)

// WriteCSV writes trainees.csv, degrees.csv and placements.csv in dir, creating it if need be.
// Each file is replaced atomically, and none is until all three have been written.
func WriteCSV(dir string, trainees []Trainee) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return fmt.Errorf("write generated trainees: %w", err)
	}
	files := []struct {
		name   string
		entity record.Entity
		draft  string
	}{{name: "trainees.csv", entity: fields.Student}, {name: "degrees.csv", entity: fields.Degree}, {name: "placements.csv", entity: fields.Placement}}

	for i, f := range files {
		draft, err := os.CreateTemp(dir, "."+f.name+"-*")
		if err != nil {
			return fmt.Errorf("write %s: %w", f.name, err)
		}
		defer func() { _ = os.Remove(draft.Name()) }()
		if err := errors.Join(writeTable(csv.NewWriter(draft), f.entity, trainees), draft.Close()); err != nil {
			return fmt.Errorf("write %s: %w", f.name, err)
		}
		files[i].draft = draft.Name()
	}
	for _, f := range files {
		if err := os.Rename(f.draft, filepath.Join(dir, f.name)); err != nil {
			return fmt.Errorf("replace %s: %w", f.name, err)
		}
	}
	return nil
}

func writeTable(w *csv.Writer, entity record.Entity, trainees []Trainee) error {
	columns := fields.Schema.Table(entity).Fields
	if entity == fields.Student {
		columns = slices.Concat(columns, []string{"trn"}, fields.OutcomeColumns())
	}
	row := append([]string{"sid"}, columns...)
	if err := w.Write(row); err != nil {
		return err
	}
	for _, t := range trainees {
		for _, values := range t.Records(entity) {
			row[0] = t.SID
			for i, column := range columns {
				row[i+1] = values[column]
			}
			if err := w.Write(row); err != nil {
				return err
			}
		}
	}
	w.Flush()
	return w.Error()
}

// Records returns the values of each of the trainee's records of an entity.
func (t Trainee) Records(entity record.Entity) []record.Values {
	switch {
	case entity == fields.Student:
		return []record.Values{t.Values}
	case entity == fields.Placement:
		return t.Placements
	case t.Degree != nil:
		return []record.Values{t.Degree}
	}
	return nil
}
