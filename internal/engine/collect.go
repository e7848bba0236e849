package engine

import (
	"context"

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
