// Generate writes the example workbook, with the habits of one kept by hand: titles, merged cells,
// a hidden row, dates and codes stored in more than one way, and labels in place of codes.
package main

import (
	"errors"
	"log"
	"time"

	"github.com/xuri/excelize/v2"
)

//go:generate go run .

const notice = "Generated example: nobody here is real"

// A row's cells keep their Go types, which decide how Excel stores them.
type row = []any

func day(year int, month time.Month, d int) time.Time {
	return time.Date(year, month, d, 0, 0, 0, 0, time.UTC)
}

var cohort = []row{
	{"School of Education: ITT cohort 2026/27"},
	{notice},
	{},
	{"Student No.", "HUSID", "Forename", "Surname ", "D.O.B.", "SEX", "E-mail", "Nationality", "Route", "Qualification aim", "Subject", "Age range", "FT/PT", "Course\nstart", "Course\nend", "Year of study", "Student finance?", "Bursary", "Tutor"},
	{"GEN001", "26100010000000011", "Amara", "Okafor", day(2001, 3, 4), "F", "gen001@example.org", "British", 12, "PGCE", "Physics", "11-16", "FT", day(2026, 9, 7), day(2027, 6, 25), 1, "Yes", "Postgraduate bursary", "JB"},
	{"GEN002 ", "'26100010000000029", " Siân", "O'Neill\u00a0", "23/11/1998", "Female", "gen002@example.org", "Irish", "12", "PGCE", "Primary", "5-11", "ft", "7 Sep 2026", day(2027, 6, 25), 1, "yes", nil, "RK"},
	{},
	{"GEN003", "26100010000000037", "Théo", "Lefèvre", day(1995, 7, 1), "M", "gen003@example.org", "French", 12, "PGCE", "Maths", "11-16", "PT", day(2026, 9, 7), day(2028, 6, 23), 1, "No", "NULL", "JB"},
	{"GEN004", "26100010000000045", "Daniel", "Whitfield", day(2007, 1, 12), "m", "gen004@example.org", "British", 9, "BA (Hons)", "Primary", "5-11", "Full-time", day(2026, 9, 21), day(2029, 6, 22), "1", "Yes", nil, "RK"},
}

var degrees = []row{
	{notice},
	{"Student No.", "Seq", "Degree", "Subject", "Class", "University", "Country", "Graduated"},
	{"GEN001", 1, "BSc", "Physics", "2:1", "University of Leeds", nil, 2022},
	{nil, 2, "MSc", "physics", "Merit", "University of Bristol", nil, day(2023, 11, 30)},
	{"GEN002", 1, "BA", "History", "1st", "The Open University", nil, "Jul 2020"},
	{"GEN003", 1, "BSc", "Mathematics", nil, nil, "France", 2017},
}

var placements = []row{
	{notice},
	{nil, "Student No.", "School", "URN", "From"},
	{nil, "GEN001", "Alder Sample High School", 800003, day(2026, 10, 5)},
	{nil, nil, "Birch Sample  Academy", 800008, day(2027, 2, 1)},
	{nil, "GEN002", "Alder Sample Primary School", "800001", "05/10/2026"},
	{nil, nil, "Birch Sample Junior School", 800006, day(2027, 2, 1)},
	{nil, "GEN003", "Birch Sample Academy", 800008, day(2026, 11, 2)},
	{nil, "GEN004", "Alder Sample Primary School", 800001, day(2027, 3, 1)},
}

func main() {
	book := excelize.NewFile()
	err := errors.Join(
		book.SetSheetName("Sheet1", "Read me"),
		book.SetCellStr("Read me", "A1", notice),
		addSheet(book, "Cohort 2026", cohort),
		book.MergeCell("Cohort 2026", "A1", "H1"),
		book.SetRowVisible("Cohort 2026", 8, false),
		addSheet(book, "Prior quals", degrees),
		book.MergeCell("Prior quals", "A3", "A4"),
		addSheet(book, "School experience", placements),
		book.MergeCell("School experience", "B3", "B4"),
		book.MergeCell("School experience", "B5", "B6"),
	)
	if err == nil {
		err = book.SaveAs("../records.xlsx")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func addSheet(book *excelize.File, name string, rows []row) error {
	_, err := book.NewSheet(name)
	for i, cells := range rows {
		first, errName := excelize.CoordinatesToCellName(1, i+1)
		err = errors.Join(err, errName, book.SetSheetRow(name, first, &cells))
	}
	return errors.Join(err, book.SetColWidth(name, "A", "S", 20))
}
