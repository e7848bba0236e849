package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

// A Collector is the session of a register that gives each root its Settings.AwaitedFact in its own time.
type Collector interface {
	// Collect returns the register's copy of each of these roots that may now have it.
	Collect(ctx context.Context, awaiting []record.Version) ([]*record.Remote, error)
}

// Collect asks the register for the facts that it owes, and returns how many have arrived. It
// sends nothing, and makes no request if none is owed.
func (e *Engine) Collect(ctx context.Context) (int, error) {
	fact := e.Return.Settings().AwaitedFact
	lacking, err := e.Ledger.Lacking(ctx, fact)
	if err != nil || len(lacking) == 0 {
		return 0, err
	}
	session, err := e.Connect()
	collector, ok := session.(Collector)
	if !ok {
		return 0, err
	}
	sids, byID := make([]string, len(lacking)), map[string]ledger.Linked{}
	for i, root := range lacking {
		sids[i], byID[root.RemoteID] = root.SID, root
	}
	submitted, err := e.Ledger.Submitted(ctx, sids, ledger.Now)
	if err != nil {
		return 0, err
	}
	var awaiting []record.Version
	for _, sid := range sids {
		if version := submitted[sid].Live(record.Ref{Entity: e.Ledger.Root, SID: sid}); version != nil {
			awaiting = append(awaiting, *version)
		}
	}
	remotes, err := collector.Collect(ctx, awaiting)
	if err != nil {
		return 0, err
	}
	var arrived []ledger.Linked
	for _, remote := range remotes {
		if root, ok := byID[remote.ID]; ok && remote.Facts[fact] != "" {
			root.Facts = remote.Facts
			arrived = append(arrived, root)
		}
	}
	return len(arrived), e.Ledger.Learn(ctx, arrived)
}

// CodeSourceStale fails a scheduled run whose source has stopped being exported.
const CodeSourceStale record.Code = "source_stale"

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
