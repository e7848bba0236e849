package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lodge/lodge/internal/sheet"
)

// commands times the rest at a large provider's size and at ten times it, to show how they grow.
func commands(b *bench) {
	var names []string
	results := map[string][]result{}
	sizes := b.sizes(2_000, 20_000)
	for _, n := range sizes {
		u := b.newUniversity(n, 0)
		u.run("run")
		u.amend(max(n/100, 1))
		u.serve("Temporal address:", "worker")
		measure := func(name string, args ...string) {
			if results[name] == nil {
				names = append(names, name)
			}
			results[name] = append(results[name], b.median(func() result { return u.run(args...) }))
		}
		for _, command := range []string{"check", "plan", "plan --offline", "export --force out.csv", "export --force out.xlsx", "report"} {
			measure("`"+strings.Replace(command, "--force ", "", 1)+"`", strings.Fields(command)...)
		}
		measure("`history`", "history", u.source[n/2].SID)
		u.useWorkbook()
		measure("`plan --offline` from Excel", "plan", "--offline")
		b.cleanUp()
	}
	for _, name := range names {
		b.addGrowth(name, sizes, results[name])
	}
}

// addGrowth sets a result at the largest size beside the one at the smallest.
func (b *bench) addGrowth(name string, sizes []int, results []result) {
	last := len(sizes) - 1
	b.add(row{
		fmt.Sprintf("%s, %s", name, count(sizes[last])), results[last].String(), fmt.Sprintf("At %s: %s", count(sizes[0]), results[0]),
		fmt.Sprintf("%.1f times as long", float64(results[last].took)/float64(results[0].took)),
	})
}

func (u *university) useWorkbook() {
	var sheets []sheet.Sheet
	for _, table := range []string{"trainees", "degrees", "placements"} {
		rows := get(csv.NewReader(bytes.NewReader(get(os.ReadFile(filepath.Join(u.dir, table+".csv"))))).ReadAll())
		sheets = append(sheets, sheet.Sheet{Name: table, Rows: rows})
		u.env = append(u.env, "LODGE_REGISTER_SOURCE_"+strings.ToUpper(table)+"_FILE=source.xlsx")
	}
	var workbook strings.Builder
	must(sheet.WriteWorkbook(&workbook, sheets...))
	u.write("source.xlsx", workbook.String())
}
