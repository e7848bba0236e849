package main

import (
	"fmt"
	"io/fs"
	"path/filepath"
)

// nights times a night's run from cold, at first and after a year of them.
func nights(b *bench) {
	n, year := b.sizes(2_000)[0], 365
	if b.tiny {
		year = 2
	}
	u := b.newUniversity(n, 0)
	u.run("run")
	cold := func() result {
		u.amend(n / 100)
		u.run("stack", "stop")
		return u.run("run")
	}
	status := func() result { return u.run("status") }

	first := b.median(cold)
	b.add(row{work: fmt.Sprintf("A night's run, %s trainees, 1%% changed, stack started cold", count(n)), lodge: first.String()})
	b.add(row{work: "`status`, with the stack up", lodge: b.median(status).String()})
	before := u.stored()
	for range year {
		u.amend(n / 100)
		u.run("run")
	}
	last := b.median(cold)
	u.checkInStep()
	b.add(row{fmt.Sprintf("The same run after %d nights", year), fmt.Sprintf("%s; %d MB more stored", last, (u.stored()-before)>>20),
		"The first night: " + seconds(first.took), fmt.Sprintf("%.2f×", float64(first.took)/float64(last.took))})
}

// stored is the size of the cluster's databases, Temporal's included. The write-ahead log is reused.
func (f *folder) stored() (size int64) {
	f.run("stack", "stop")
	must(filepath.WalkDir(filepath.Join(f.dir, ".lodge"), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == "pg_wal" {
			return fs.SkipDir
		}
		size += get(entry.Info()).Size()
		return nil
	}))
	return size
}
