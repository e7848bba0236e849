package fields

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/source"
)

func outlineOf(t *testing.T, src config.Source) []string {
	t.Helper()
	var lines []string
	for _, r := range mustExtract(t, src).Records {
		line := string(r.Entity)
		for _, problem := range r.Problems {
			line += " " + string(problem.Code)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestMonthFirstBirthDatesCastDoubtOnPlacements(t *testing.T) {
	american := cells{"date_of_birth": "12/25/2000"}
	check(t, []string{"student month_first_date", "placement ambiguous_date"},
		outlineOf(t, files(t, text(trainee(american)), "", "sid,urn,start_date\nS1,100000,10/05/2026\n")))
	check(t, []string{"student month_first_date", "placement", "placement"},
		outlineOf(t, files(t, text(trainee(american)), "", "sid,urn,start_date\nS1,100000,10/05/2026\nS1,100001,25/01/2027\n")))

	american["itt_start_date"], american["placement_1_urn"] = "10/01/2026", "100000"
	check(t, []string{"student month_first_date ambiguous_date", "placement ambiguous_date"}, outlineOf(t, files(t, text(trainee(american)), "", "")))
}

func TestDateCellsBesideMonthFirstTextMayBeSwapped(t *testing.T) {
	workbook := func(born ...any) config.Source {
		book := excelize.NewFile()
		var rows []cells
		for i := range born {
			rows = append(rows, trainee(cells{"sid": string(rune('A' + i)), "itt_start_date": "2026-09-14"}))
		}
		for i, line := range strings.Fields(text(rows...)) {
			var row []any
			for cell := range strings.SplitSeq(line, ",") {
				if row = append(row, cell); cell == "2000-12-10" {
					row[len(row)-1] = born[i-1]
				}
			}
			if err := book.SetSheetRow("Sheet1", "A"+string(rune('1'+i)), &row); err != nil {
				t.Fatal(err)
			}
		}
		path := filepath.Join(t.TempDir(), "trainees.xlsx")
		if err := book.SaveAs(path); err != nil {
			t.Fatal(err)
		}
		return config.Source{Trainees: source.Spec{File: path}}
	}
	april := func(day int) time.Time { return time.Date(2001, time.April, day, 0, 0, 0, 0, time.UTC) }
	check(t, []string{"student month_first_date", "student ambiguous_date", "student"}, outlineOf(t, workbook("11/17/2004", april(3), april(4))))
	// A day past the twelfth shows that the cells are real, and the text a slip.
	check(t, []string{"student month_first_date", "student", "student"}, outlineOf(t, workbook("11/17/2004", april(3), april(23))))
}

func TestADatedTitleIsNotData(t *testing.T) {
	table := text(trainee(nil))
	header, _, _ := strings.Cut(table, "\n")
	title := "ITT trainees 2026/27,Run on,05/01/2027" + strings.Repeat(",", strings.Count(header, ",")-2)
	check(t, []string{"student"}, outlineOf(t, files(t, title+"\n"+table, "", "")))
}
