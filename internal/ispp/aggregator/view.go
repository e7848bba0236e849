package aggregator

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
	"github.com/lodge/lodge/internal/ispp/aggregator/vocabulary"
)

// View is for answering one request. It shows at least all that was committed before it was taken.
type View struct {
	store  *store.Store
	mirror *mirror
	*reference
}

// View catches up with the database.
func (a *Aggregator) View(ctx context.Context) (*View, error) {
	if err := a.mirror.sync(ctx); err != nil {
		return nil, err
	}
	return &View{a.store, a.mirror, a.mirror.reference.Load()}, nil
}

// AcceptsKey reports whether a reader's key is good.
func (v *View) AcceptsKey(key string) bool { return v.accounts.keys[string(hashOf(key))] }

// AcceptsSource reports whether a source's credentials are good.
func (v *View) AcceptsSource(c Credentials) bool { return v.accounts.authenticate(c) != nil }

// Sources lists the sources, revoked or not.
func (v *View) Sources() []*store.Account { return v.accounts.sources }

// Vocabulary returns the controlled lists.
func (v *View) Vocabulary() *vocabulary.Vocabulary { return v.vocabulary }

// HasGazetteer reports whether any positions have been imported.
func (v *View) HasGazetteer() bool { return v.hasPositions }

// Listing is a record, with its public summary.
type Listing struct {
	*store.Record
	Public ispp.Summary
	Owner  store.Profile
}

// Authority is the name that the public knows its source by.
func (l Listing) Authority() string { return cmp.Or(l.Owner.Title, l.Source) }

func (v *View) listing(r *store.Record) (listing Listing, err error) {
	listing.Record = r
	if source := v.accounts.source(r.Source); source != nil {
		listing.Owner = source.Profile
	}
	listing.Public, err = r.Summary.Decode()
	return listing, err
}

func (v *View) listings(records ...*store.Record) (listings []Listing, err error) {
	listings = make([]Listing, len(records))
	for i, r := range records {
		if listings[i], err = v.listing(r); err != nil {
			return nil, err
		}
	}
	return listings, nil
}

// Item is what a reader is given of a record.
type Item struct {
	Listing
	// XML is nil if it was not asked for, or if the record is not Indexed.
	XML []byte
}

// Parse reads the item's XML.
func (i *Item) Parse() (*ispp.Document, error) { return reread(i.XML) }

// public is the one way by which a stored document reaches anyone but its owner or an administrator.
func (v *View) public(stored *store.Stored) (item Item, err error) {
	if stored.State != store.Indexed {
		return Item{Listing: Listing{Record: &stored.Record}}, nil
	}
	if item.Listing, err = v.listing(&stored.Record); err != nil || stored.Document == nil {
		return item, err
	}
	if item.Public.AddressVisible {
		item.XML, err = stored.Document.XML()
		return item, err
	}
	document, err := parse(stored.Document)
	if err != nil {
		return item, err
	}
	item.XML = document.Public().XML()
	return item, nil
}

func parse(stored store.Document) (*ispp.Document, error) {
	xml, err := stored.XML()
	if err != nil {
		return nil, err
	}
	return reread(xml)
}

func reread(xml []byte) (*ispp.Document, error) {
	document, err := ispp.Parse(xml)
	if err != nil {
		// The validator's message may quote the record, and this error is bound for the log.
		return nil, errors.New("a stored document is no longer valid")
	}
	return document, nil
}

// fetch returns nil if there is no such record.
func (v *View) fetch(ctx context.Context, id string) (*store.Stored, error) {
	if v.mirror.record(id) == nil {
		return nil, nil
	}
	found, err := v.store.Fetch(ctx, id)
	return found[id], err
}

// Published returns a record that is or has been Indexed, as the public may see it, or else nil.
func (v *View) Published(ctx context.Context, id string) (*Item, error) {
	stored, err := v.fetch(ctx, id)
	if err != nil || stored == nil || !stored.Published {
		return nil, err
	}
	item, err := v.public(stored)
	return &item, err
}

// Documents returns the public XML of those records that are Indexed, by ID.
func (v *View) Documents(ctx context.Context, ids []string) (map[string][]byte, error) {
	found, err := v.store.Fetch(ctx, ids...)
	if err != nil {
		return nil, err
	}
	documents := make(map[string][]byte, len(found))
	for id, stored := range found {
		item, err := v.public(stored)
		if err != nil {
			return nil, err
		}
		documents[id] = item.XML
	}
	return documents, nil
}

// Own returns a record whole, in any state, if the credentials may upload it. Otherwise it returns nil.
func (v *View) Own(ctx context.Context, c Credentials, id string) (*Item, error) {
	record := v.mirror.record(id)
	if record == nil {
		return nil, nil
	}
	if owner, _ := v.accounts.authorise(c, record.Source); owner == nil {
		return nil, nil
	}
	stored, err := v.fetch(ctx, id)
	if err != nil || stored == nil {
		return nil, err
	}
	item := &Item{}
	if item.Listing, err = v.listing(&stored.Record); err == nil {
		item.XML, err = stored.Document.XML()
	}
	return item, err
}

// Now returns a time before which every change is already there to harvest.
func (v *View) Now(ctx context.Context) (time.Time, error) { return v.store.Now(ctx) }

// Harvest returns the records in a span that are or have been Indexed, in the order of their last changes.
func (v *View) Harvest(ctx context.Context, span store.Span) ([]Item, error) {
	stored, err := v.store.Published(ctx, span)
	if err != nil {
		return nil, err
	}
	items := make([]Item, len(stored))
	for i := range stored {
		if items[i], err = v.public(&stored[i]); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// SourceNamed returns the code of the source with this code or title, or else the name as it is.
func (v *View) SourceNamed(name string) string {
	if source := v.accounts.source(name); source != nil {
		return source.Name
	}
	for _, source := range v.Sources() {
		if strings.EqualFold(source.Profile.Title, name) {
			return source.Name
		}
	}
	return name
}
