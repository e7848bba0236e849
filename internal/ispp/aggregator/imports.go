package aggregator

import (
	"context"
	"errors"
	"slices"

	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
	"github.com/lodge/lodge/internal/ispp/aggregator/vocabulary"
)

// repositionBatch keeps each turn short, so that uploads go on during an import.
const repositionBatch = 1000

// GazetteerAdvice is what to tell an operator who has none.
const GazetteerAdvice = "The gazetteer is empty, so records have no position and searches by distance find nothing. " +
	"Download Code-Point Open (osdatahub.os.uk) or the ONS Postcode Directory (geoportal.statistics.gov.uk), " +
	"both free, and run `lodge ispp gazetteer import FILE`."

// ImportGazetteer adds the files to the gazetteer, all or none, and then positions the records held.
// It returns how many of those moved. If it is interrupted, running it again finishes the work.
func (a *Aggregator) ImportGazetteer(ctx context.Context, reader *gazetteer.Reader, paths ...string) (moved int, err error) {
	if err := a.store.ImportGazetteer(ctx, reader.Read(ctx, paths...)); errors.As(err, new(gazetteer.FileError)) {
		return 0, refuse(BadRequest, "%v", err)
	} else if err != nil {
		return 0, err
	}
	if err := a.mirror.sync(ctx); err != nil {
		return 0, err
	}
	// An empty turn waits out any upload that was positioned by the old gazetteer.
	if err := a.write(ctx, nil, func(*edit) error { return nil }); err != nil {
		return 0, err
	}
	for records := range slices.Chunk(a.mirror.where(func(*store.Record) bool { return true }), repositionBatch) {
		n, err := a.reposition(ctx, records)
		if moved += n; err != nil {
			return moved, err
		}
	}
	return moved, nil
}

func (a *Aggregator) reposition(ctx context.Context, records []*store.Record) (int, error) {
	var codes []string
	for _, r := range records {
		summary, err := r.Summary.Decode()
		if err != nil {
			return 0, err
		}
		codes = append(codes, gazetteer.Codes(summary.Address)...)
	}
	var moved []*change
	err := a.write(ctx, codes, func(e *edit) error {
		for _, r := range records {
			c, err := e.revise(r.ID)
			if err != nil {
				return err
			}
			// One that has been uploaded since was positioned then, and may have other codes.
			if position := e.Positions.Locate(c.summary.Address); c.Checksum == r.Checksum && position != c.Position {
				c.moveTo(position)
				moved = append(moved, c)
			}
		}
		e.put(moved...)
		return nil
	})
	return len(moved), err
}

// ImportVocabulary replaces a list with the terms in a file, and returns how many there are.
// Records already held are then found under their new ancestors.
func (a *Aggregator) ImportVocabulary(ctx context.Context, list vocabulary.List, path string) (int, error) {
	if list < 1 || list > vocabulary.LastList {
		return 0, refuse(BadRequest, "there is no list %d: they run from 1 to %d, and subjects are %d", list, vocabulary.LastList, vocabulary.Subjects)
	}
	terms, err := vocabulary.Read(ctx, path)
	if err != nil {
		return 0, refuse(BadRequest, "%v", err)
	}
	return len(terms), a.store.ReplaceTerms(ctx, list, terms)
}
