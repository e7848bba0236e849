package extract

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/lodge/lodge/internal/source"
)

const dateAdvice = "write it as YYYY-MM-DD"

// readDate refuses a date that could be read either way round if there is a doubt about its column.
func readDate(cell, doubt string) (string, *fault) {
	switch date, how := parseDate(cell); {
	case how == certain && len(cell) == len(time.DateOnly) && cell[4] == '-' && cell[7] == '-':
		return cell, nil
	case how == onlyMonthFirst:
		return cell, faultf(CodeMonthFirstDate, "is %s, which has the month first, and Lodge reads only day-first dates; %s", cell, dateAdvice)
	case how == eitherOrder && doubt != "":
		return cell, faultf(CodeAmbiguousDate, "is %s, which could be read either way round, and %s; %s", cell, doubt, dateAdvice)
	case how == twoDigitYear:
		return cell, faultf(CodeTwoDigitYear, "is %s, whose two-digit year does not give the century; %s", cell, dateAdvice)
	case how != notADate:
		return date.Format(time.DateOnly), nil
	case isDayCount(cell):
		return cell, faultf(CodeSpreadsheetDamage, "is %s, which looks like a spreadsheet's count of days; format the column as a date, and save again", cell)
	}
	return cell, faultf(CodeInvalidDate, "is %q, which is not a date; %s or DD/MM/YYYY", cell, dateAdvice)
}

// isDayCount recognises how a spreadsheet stores the dates from 1927 to 2173.
func isDayCount(cell string) bool {
	days, err := strconv.ParseFloat(cell, 64)
	return err == nil && days >= 10_000 && days < 100_000
}

// readYear takes a year, a month or a date. The order of day and month cannot alter the year.
func readYear(cell string) (string, *fault) {
	if len(cell) == 4 && isDigits(cell) {
		return cell, nil
	}
	date, how := parseDate(cell)
	// A month of a year, such as "Jul 2019", 07/2019 or 2019-07. But 2011/12 is an academic year.
	if parts := dateParts(cell); how == notADate && len(parts) == 2 {
		if len(parts[0]) == 4 && isDigits(parts[0]) && (number(parts[0], 4)+1)%100 != number(parts[1], 2) {
			date, how = dateFromParts(parts[0], parts[1], "1")
		} else {
			date, how = dateFromParts("1", parts[0], parts[1])
		}
	}
	switch {
	case how == twoDigitYear || len(cell) == 2 && isDigits(cell):
		return cell, faultf(CodeTwoDigitYear, "is %s, whose two-digit year does not give the century; write it as YYYY", cell)
	case how != notADate:
		return strconv.Itoa(date.Year()), nil
	case isDayCount(cell):
		return cell, faultf(CodeSpreadsheetDamage, "is %s, which looks like a spreadsheet's count of days; write the year as YYYY", cell)
	}
	return cell, faultf(CodeInvalidDate, "is %q, which is not a year; write it as YYYY", cell)
}

// doubtDates finds the date columns that cannot be trusted to be day-first: any that holds a
// month-first date and, when one column is month-first throughout, any with no proof otherwise.
// A column of course starts can be all 09/01/2026, with only the birth dates to give it away.
func doubtDates(table *source.Table, columns []column) {
	var tableDoubt string
	var unproven []*column
	for i := range columns {
		c := &columns[i]
		if c.Kind != Date || c.position < 0 || c.constant != "" {
			continue
		}
		dayFirst := false
		for _, row := range table.Rows {
			if row.Fault != "" || row.Cells[c.position] == "" {
				continue
			}
			switch _, how := parseDate(row.Cells[c.position]); {
			case how == onlyDayFirst:
				dayFirst = true
			case how == onlyMonthFirst && c.doubt == "":
				c.doubt = fmt.Sprintf("%s at %s has the month first", c.column(), table.Origin(row))
			}
		}
		if !dayFirst {
			tableDoubt = cmp.Or(tableDoubt, c.doubt)
			unproven = append(unproven, c)
		}
	}
	for _, c := range unproven {
		c.doubt = cmp.Or(c.doubt, tableDoubt)
	}
}
