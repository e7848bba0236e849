package aggregator

import (
	"context"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
)

// Upload is a valid record, and who sent it.
type Upload struct {
	Credentials
	// Owner is the source that it is sent for. Empty means the sender.
	Owner         string
	Authoritative bool
	Document      *ispp.Document
}

// Receipt says what became of an upload.
type Receipt struct {
	Outcome Code
	Record  *store.Record
	// Primary is set if the Outcome is Duplicate.
	Primary *store.Record
	// HasPostcode and HasGazetteer tell why a record has no position.
	HasPostcode, HasGazetteer bool
}

// Upload positions a record, checks it for duplicates, indexes it and stores it. When it returns,
// the record is durable, and every copy of the server finds it.
func (a *Aggregator) Upload(ctx context.Context, u Upload) (Receipt, error) {
	owner, err := a.authorise(ctx, u.Credentials, u.Owner)
	if err != nil {
		return Receipt{}, err
	}
	// All that can be done before the turn is done here, in parallel with other uploads.
	summary := u.Document.Public().Summary()
	c := describe(store.Record{
		ID: a.store.RecordID(owner.Name, u.Document.Identifier()), Source: owner.Name, Kind: u.Document.Kind(),
		Authoritative: u.Authoritative, Checksum: u.Document.Checksum(),
	}, &summary)
	if c.Document, err = store.Compress(u.Document.XML()); err != nil {
		return Receipt{}, err
	}
	if c.Summary, err = store.Summarise(&summary); err != nil {
		return Receipt{}, err
	}
	codes := gazetteer.Codes(summary.Address)

	receipt := Receipt{HasPostcode: len(codes) > 0}
	err = a.write(ctx, codes, func(e *edit) error {
		reference := a.mirror.reference.Load()
		if _, err := reference.accounts.authorise(u.Credentials, u.Owner); err != nil {
			return err
		}
		c.moveTo(e.Positions.Locate(summary.Address))
		outcome, err := e.upload(c)
		receipt.Outcome, receipt.Record, receipt.HasGazetteer = outcome, e.record(c.ID), reference.hasPositions
		if outcome == Duplicate {
			receipt.Primary = e.record(receipt.Record.Match.ID)
		}
		return err
	})
	if err != nil {
		return Receipt{}, err
	}
	a.logger.Debug("upload", "source", c.Source, "id", c.ID, "outcome", receipt.Outcome)
	return receipt, nil
}

func (e *edit) upload(c *change) (Code, error) {
	outcome := Created
	old := e.record(c.ID)
	if old != nil {
		if old.Kind != c.Kind {
			return "", refuse(IdentifierInUse, "%s already has an %s record with this DC.Identifier. Give this %s record one of its own.", c.Source, old.Kind, c.Kind)
		}
		c.State, c.Published, c.Received, c.Match, c.DistinctFrom = old.State, old.Published, old.Received, old.Match, old.DistinctFrom
		outcome = Updated
	}

	identical := old != nil && old.Checksum == c.Checksum
	primaryHasMoved := c.State == store.Duplicate && e.primaryOf(old) == nil
	if c.State != store.Held && (!identical || primaryHasMoved) {
		e.check(c)
	}
	if !identical || primaryHasMoved || c.Authoritative != old.Authoritative {
		e.put(c)
	} else {
		outcome = Unchanged
	}

	switch c.State {
	case store.Duplicate:
		return Duplicate, nil
	case store.Removed:
		return Removed, nil
	case store.Held:
		return Held, nil
	}
	return outcome, nil
}
