package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/lodge/lodge/internal/record"
)

// Why a scheduled run fails, where one that a person had started would go on.
const (
	CodeSourceStale   record.Code = "source_stale"
	CodeSourceMovedOn record.Code = "source_moved_on"
)

// PreflightUnattended is Preflight for a run that nobody is watching, and that must therefore
// notice for itself if its source is no longer the right one.
func (e *Engine) PreflightUnattended(ctx context.Context, period record.Period, maxAge time.Duration) error {
	if err := e.CheckFresh(period, maxAge); err != nil {
		return err
	}
	if err := e.checkNotMovedOn(ctx, period); err != nil {
		return err
	}
	return e.Preflight(ctx, record.Request{Period: period})
}

// CheckFresh returns a *Stop if any of the source's files is older than maxAge, unless that is
// zero. An export that has died would otherwise look like a quiet night.
func (e *Engine) CheckFresh(period record.Period, maxAge time.Duration) error {
	_, _ = e.Return.Reload() // reading the source reports any error
	for _, path := range e.Return.Files(period) {
		// Reading the source says best why a file cannot be found.
		if file, err := os.Stat(path); err == nil && maxAge > 0 && time.Since(file.ModTime()) > maxAge {
			return &Stop{Failure, CodeSourceStale, fmt.Sprintf(
				"%s was last written on %s, longer ago than schedule.max_source_age allows; check the job that exports it",
				filepath.Base(path), file.ModTime().In(record.London).Format("2 January 2006 at 15:04"))}
		}
	}
	return nil
}

// checkNotMovedOn returns a *Stop if the period has ended, and its source has lost most of those
// whom it had at the last run. That is what becomes of files that hold only the current year, and
// a run on them would propose to delete all of last year's placements.
func (e *Engine) checkNotMovedOn(ctx context.Context, period record.Period) error {
	if period >= e.Return.Settings().Calendar.Current(time.Now()) {
		return nil
	}
	cohort, err := e.Ledger.Cohort(ctx, period)
	if err != nil {
		return err
	}
	extract, err := e.readSource(ctx, period)
	if err != nil {
		return err
	}
	present, gone := map[string]bool{}, 0
	for i := range extract.Records {
		present[extract.Records[i].SID] = true
	}
	for _, sid := range cohort {
		if !present[sid] {
			gone++
		}
	}
	if gone <= len(cohort)/2 {
		return nil
	}
	return &Stop{Failure, CodeSourceMovedOn, fmt.Sprintf(
		"the source for %[1]s has lost %[2]d of its %[3]d %[4]s, so it seems to hold a later year. Give each period its own records, "+
			"with {period} in the file names or @period_start in the queries, or use `lodge schedule pause --period %[1]s`. "+
			"If they are meant to have gone, start one run for %[1]s by hand", period, gone, len(cohort), e.Wording().Subjects)}
}
