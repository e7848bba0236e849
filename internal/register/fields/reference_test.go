package fields

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite docs/fields.md from the field table")

func TestFieldReferenceIsCurrent(t *testing.T) {
	t.Parallel()
	path, want := filepath.Join(testenv.ModuleRoot(t), "docs", "fields.md"), reference()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("docs/fields.md is out of date (read error: %v): run go generate ./internal/register/fields", err)
	}
}

func reference() string {
	sid := field{name: sidColumn, required: always, about: "Your identifier for the student, the same in every table and every year"}
	var page strings.Builder
	page.WriteString(strings.ReplaceAll(`# Fields

<!-- Generated from internal/register/fields/table.go by "go generate ./internal/register/fields". -->

Columns carry Register's own field names, unless they are [mapped](mapping.md). A column that is always required must be there,
or have a constant or a default; any other may be left out.
A code list is a key of Register's ~GET /reference-data~. [Sources](sources.md) says how each kind of value may be written.
`, "~", "`"))
	writeTable(&page, "Trainees", "One row for each student.", slices.Concat([]field{sid, trnField}, studentFields))
	writeTable(&page, "Outcomes", "More columns of the trainees table, for [deferrals, withdrawals and awards](year.md#outcomes). The others are read only in a row that has their date.", outcomeFields)
	writeTable(&page, "Degrees", "One row for each student, or one for each `degree_key`. A new trainee needs one, except on routes 09, 11, 14 and 18.", slices.Concat([]field{sid, degreeKeyField}, degreeFields))
	writeTable(&page, "Placements", "One row for each placement, identified by its `sid`, `urn`, `name` and `start_date`.", slices.Concat([]field{sid}, placementFields))

	page.WriteString("\n## DfE's bulk template\n\nIts columns have the names above, except for these.\n\n| Column | Read as |\n|---|---|\n")
	for _, f := range degreeFields {
		if f.templateColumn != "" {
			fmt.Fprintf(&page, "| `%s` | The degree's `%s` |\n", f.templateColumn, f.name)
		}
	}
	fmt.Fprintf(&page, "| `%s` | The `urn` of a placement that starts on `itt_start_date` |\n", strings.Join(templatePlacementColumns, "`, `"))
	return page.String()
}

func writeTable(page *strings.Builder, title, introduction string, fields []field) {
	kinds := map[extract.Kind]string{
		extract.Text: "text", extract.Name: "name", extract.Code: "code", extract.Number: "whole number",
		extract.Date: "date", extract.Year: "year", extract.Postcode: "postcode",
	}
	fmt.Fprintf(page, "\n## %s\n\n%s\n\n| Column | Required | Kind | Notes |\n|---|---|---|---|\n", title, introduction)
	for _, f := range fields {
		kind := kinds[f.kind]
		if f.list != "" {
			kind += " from `" + f.list + "`"
		}
		fmt.Fprintf(page, "| `%s` | %s | %s | %s |\n", f.name, cmp.Or(f.required, "no"), kind, f.about)
	}
}
