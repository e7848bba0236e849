package extract

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/lodge/lodge/internal/source"
)

const dateAdvice = "write it as YYYY-MM-DD"

// A doubt is why a column's dates cannot be taken as day-first. The zero value is none.
type doubt struct {
	reason string
	// swapped is set if its date cells may be month-first text that a spreadsheet read day-first.
	swapped bool
}

// readDate refuses a date that could be read either way round if there is a doubt about its column.
func readDate(cell string, doubt doubt) (string, *fault) {
	switch date, how := parseDate(cell); {
	case how == certain && doubt.swapped && date.Day() != int(date.Month()):
		return cell, faultf(CodeAmbiguousDate, "is %s, but the spreadsheet may have swapped its day and month, as %s; export it again with dates as YYYY-MM-DD", cell, doubt.reason)
	case how == certain && len(cell) == len(time.DateOnly) && cell[4] == '-' && cell[7] == '-':
		return cell, nil
	case how == onlyMonthFirst:
		return cell, faultf(CodeMonthFirstDate, "is %s, which has the month first, and Lodge reads only day-first dates; %s", cell, dateAdvice)
	case how == eitherOrder && doubt.reason != "":
		return cell, faultf(CodeAmbiguousDate, "is %s, which could be read either way round, and %s; %s", cell, doubt.reason, dateAdvice)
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
// month-first date and, when one column is month-first throughout, any in the extract with no proof
// otherwise. Course starts can be all 09/01/2026, with only the birth dates to give them away.
func doubtDates(readings []*Reading) {
	var shared string
	proofs := map[*column]proof{}
	for _, reading := range readings {
		for _, r := range reading.readers {
			for i := range r.columns {
				if c := &r.columns[i]; c.Kind == Date && c.position >= 0 && c.constant == "" {
					if proofs[c] = examineDates(reading.table, c); !proofs[c].dayFirst {
						shared = cmp.Or(shared, proofs[c].monthFirst)
					}
				}
			}
		}
	}
	for c, p := range proofs {
		if c.doubt.reason = p.monthFirst; !p.dayFirst {
			c.doubt.reason = cmp.Or(p.monthFirst, shared)
		}
		c.doubt.swapped = c.doubt.reason != "" && p.swappable
	}
}

// A proof is what one column's values show about the order of day and month.
type proof struct {
	dayFirst bool
	// monthFirst says where one has the month first.
	monthFirst string
	// swappable is set for a workbook's column in which no date cell has a day past the twelfth.
	swappable bool
}

func examineDates(table *source.Table, c *column) proof {
	p := proof{swappable: table.Sheet != ""}
	for _, row := range table.Rows {
		if row.Fault != "" || row.Cells[c.position] == "" {
			continue
		}
		switch date, how := parseDate(row.Cells[c.position]); {
		case how == onlyDayFirst:
			p.dayFirst = true
		case how == certain && p.swappable && date.Day() > int(time.December):
			p.dayFirst, p.swappable = true, false
		case how == onlyMonthFirst && p.monthFirst == "":
			p.monthFirst = fmt.Sprintf("%s at %s has the month first", c.column(), table.Origin(row))
		}
	}
	return p
}
