package extract

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/source"
)

// partSize is about how many rows of the first table each part has.
const partSize = 1000

// Parts is Records for a caller that need not hold them all at once. Each function makes all the
// records of some SIDs, and they may be called at the same time.
func Parts(readings ...*Reading) []func() []record.Record {
	doubtDates(readings)
	n := len(readings[0].table.Rows)/partSize + 1
	rows := make([][][]*source.Row, len(readings))
	for i, reading := range readings {
		rows[i] = make([][]*source.Row, n)
		for j := range reading.table.Rows {
			row := &reading.table.Rows[j]
			part := xxhash.Sum64String(row.Cells[reading.readers[0].sid]) % uint64(n)
			rows[i][part] = append(rows[i][part], row)
		}
	}
	parts := make([]func() []record.Record, n)
	for part := range parts {
		parts[part] = func() []record.Record {
			records := make([][]record.Record, len(readings))
			for i, whole := range readings {
				table := *whole.table
				table.Rows = make([]source.Row, len(rows[i][part]))
				for j, row := range rows[i][part] {
					table.Rows[j] = *row
				}
				records[i] = (&Reading{&table, whole.readers}).records()
			}
			return slices.Concat(records...)
		}
	}
	return parts
}
