package source

import (
	"errors"
	"fmt"
	"slices"

	"github.com/xuri/excelize/v2"
)

// sheet is one sheet's cells as they are stored, hidden and filtered rows included.
type sheet struct {
	*workbook
	tab  string
	rows [][]string
}

func (s *sheet) title() string { return s.name + " sheet " + s.tab }

func (w *workbook) sheet(tab string) (*sheet, error) {
	s := &sheet{workbook: w, tab: tab}
	rows, err := w.file.Rows(tab)
	if err != nil {
		return nil, fmt.Errorf("%s %w", s.title(), damaged(err))
	}
	// GetRows would end quietly at a row that it cannot read.
	for err == nil && rows.Next() {
		var cells []string
		cells, err = rows.Columns(excelize.Options{RawCellValue: true})
		s.rows = append(s.rows, cells)
	}
	if err := errors.Join(err, rows.Close()); err != nil {
		return nil, fmt.Errorf("%s %w", s.title(), damaged(err))
	}
	return s, nil
}

// bestRow returns the index of the first row near the top with the best score, and that score.
func bestRow(rows [][]string, score func(cells []string) int) (index, best int) {
	for i, cells := range rows[:min(len(rows), headerSearchLines)] {
		if n := score(cells); n > best {
			index, best = i, n
		}
	}
	return index, best
}

func (s *sheet) table(request Request) (*Table, error) {
	// This parses the whole sheet, and so also reports the bad XML at which Rows just stops.
	merges, err := s.file.GetMergeCells(s.tab, true)
	if err != nil {
		return nil, fmt.Errorf("%s %w", s.title(), damaged(err))
	}
	merged, err := s.mergedDown(merges)
	if err != nil {
		return nil, fmt.Errorf("%s %w", s.title(), damaged(err))
	}
	top, headings, err := s.header(request, merged)
	if err != nil {
		return nil, err
	}
	table := &Table{Name: s.title(), Sheet: s.tab, unit: "row"}
	positions, err := table.bind(headings, request)
	if err != nil {
		return nil, err
	}

	for i := top + 1; i < len(s.rows); i++ {
		if s.isBlank(i, positions) || (rawRow{cells: s.rows[i]}).repeats(s.rows[top]) {
			continue
		}
		row := Row{Number: i + 1, Cells: make([]string, len(positions))}
		for j, position := range positions {
			at := place{i, position}
			if first, covered := merged[at]; covered && first.row > top {
				at = first
			}
			text, err := s.text(at)
			switch {
			case errors.Is(err, errNotCalculated):
				row.Fault = fmt.Sprintf("%s is a formula that has never been calculated: open the workbook in Excel and save it", table.Columns[j])
			case err != nil:
				return nil, fmt.Errorf("%s %w", table.Origin(row), damaged(err))
			case len(text) > MaxCellBytes:
				return nil, fmt.Errorf("%s has a %s longer than the limit of %d KB: shorten it", table.Origin(row), table.Columns[j], MaxCellBytes>>10)
			}
			row.Cells[j] = fileCell(text)
		}
		if err := table.add(row); err != nil {
			return nil, err
		}
	}
	return table, nil
}

// header returns the index of the header's row, and its headings.
func (s *sheet) header(request Request, merged map[place]place) (int, []string, error) {
	// In a header of two rows, some headings are merged down from the upper one.
	candidates := slices.Clone(s.rows[:min(len(s.rows), headerSearchLines)])
	for at, first := range merged {
		if at.row < len(candidates) {
			cells := slices.Concat(candidates[at.row], make([]string, max(0, at.column+1-len(candidates[at.row]))))
			cells[at.column] = s.stored(first)
			candidates[at.row] = cells
		}
	}
	top, named := bestRow(candidates, request.vocabulary().count)
	if named == 0 {
		return 0, nil, fmt.Errorf("%s has no header row: one of its first %d rows must name the columns (%s and so on)", s.title(), headerSearchLines, request.firstHeadings())
	}
	if i := slices.IndexFunc(s.rows[:top], func(cells []string) bool { return looksLikeData(cells, s.rows[top]) }); i >= 0 {
		return 0, nil, fmt.Errorf("%s row %d looks like data but is above the header: move the header to the top", s.title(), i+1)
	}
	return top, candidates[top], nil
}

// isBlank reports whether a row shows nothing, and is not just waiting for its formulas to be calculated.
func (s *sheet) isBlank(row int, positions []int) bool {
	return filledWidth(s.rows[row]) == 0 && !slices.ContainsFunc(positions, func(column int) bool {
		_, err := s.text(place{row, column})
		return err != nil
	})
}

// mergedDown maps each cell that is merged with those above it to the one that holds their value.
// A merge across columns belongs to its first, since a value is not two fields.
func (s *sheet) mergedDown(merges []excelize.MergeCell) (map[place]place, error) {
	merged := map[place]place{}
	for _, merge := range merges {
		column, first, errFirst := excelize.CellNameToCoordinates(merge.GetStartAxis())
		_, last, errLast := excelize.CellNameToCoordinates(merge.GetEndAxis())
		if err := errors.Join(errFirst, errLast); err != nil {
			return nil, err
		}
		for row := first; row < min(last, len(s.rows)); row++ {
			merged[place{row, column - 1}] = place{first - 1, column - 1}
		}
		if len(merged) > MaxWorkbookCells {
			return nil, errors.New("it has too many merged cells")
		}
	}
	return merged, nil
}
