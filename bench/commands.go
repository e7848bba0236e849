package main

import (
	"bytes"
	"encoding/csv"
	"os"
	"path/filepath"
	"strings"

	"github.com/lodge/lodge/internal/sheet"
)

// commands times the rest at a large provider's size and at ten times it, to show how they grow.
func commands(b *bench) {
	g := b.newGrowth(2_000, 20_000)
	for i, n := range g.sizes {
		u := b.newUniversity(n, 0)
		u.run("run")
		u.amend(max(n/100, 1))
		u.serve("Temporal address:", "worker")
		measure := func(name string, args ...string) {
			g.note(name, i, b.median(func() result { return u.run(args...) }))
		}
		for _, command := range []string{"check", "plan", "plan --offline", "export --force out.csv", "export --force out.xlsx", "report", "backup --force out.zip"} {
			measure("`"+strings.Replace(command, "--force ", "", 1)+"`", strings.Fields(command)...)
		}
		measure("`history`", "history", u.source[n/2].SID)
		u.useWorkbook()
		measure("`plan --offline` from Excel", "plan", "--offline")
		g.note("`restore out.zip`", i, b.newFolder().run("restore", filepath.Join(u.dir, "out.zip")))
		b.cleanUp()
	}
	g.report()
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
