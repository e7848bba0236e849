package main

import (
	"fmt"
	"io/fs"
	"path/filepath"
)

// nights times a night's run from cold, for a new ledger and for one with a year of them. They
// take turns, since a machine's speed can drift over the time that the year takes.
func nights(b *bench) {
	n, year, turns := b.sizes(2_000)[0], 365, 7
	if b.tiny {
		year, turns = 2, 1
	}
	fresh, aged := b.newUniversity(n, 0), b.newUniversity(n, 0)
	aged.run("run")
	before := aged.stored()
	for range year {
		aged.amend(n / 100)
		aged.run("run")
	}
	grown := aged.stored() - before
	fresh.run("run")
	b.add(row{work: "`status`, with the stack up", lodge: b.median(func() result { return fresh.run("status") }).String()})
	fresh.run("stack", "stop")

	cold := func(u *university) result {
		u.amend(n / 100)
		defer u.run("stack", "stop")
		return u.run("run")
	}
	var early, late []result
	for range turns {
		early, late = append(early, cold(fresh)), append(late, cold(aged))
	}
	aged.checkInStep()
	first, last := middle(early), middle(late)
	b.add(row{work: fmt.Sprintf("A night's run, %s trainees, 1%% changed, stack started cold", count(n)), lodge: first.String()})
	b.add(row{fmt.Sprintf("The same run after %d nights", year), fmt.Sprintf("%s; %d MB more stored", last, grown>>20),
		"A new ledger: " + seconds(first.took), fmt.Sprintf("%.2f times as long", float64(last.took)/float64(first.took))})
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
