package store

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"strings"

	"github.com/fxamacker/cbor/v2"
	"github.com/minio/minlz"

	"github.com/lodge/lodge/internal/database"
	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
)

// State says whether the public can find a record and, if not, why.
type State string

// A record is never deleted: it only moves between these.
const (
	Indexed   State = "indexed"
	Duplicate State = "duplicate"
	// Removed lasts until the source changes the record, and Held until an administrator restores it.
	Removed State = "removed"
	Held    State = "held"
)

// Record is all that is known of a record, but for the document itself.
type Record struct {
	ID, Source string
	Kind       ispp.Kind
	State      State
	// Published is whether it has ever been Indexed.
	Published     bool
	Authoritative bool
	Checksum      string
	// Received is the stamp of its first upload, and orders claims to be the primary.
	Received, Changed Stamp
	// Position is the public one: for a withheld address, the centre of its outcode.
	Position gazetteer.Position
	// Match is a Duplicate's primary. In an Indexed record it is one that an update came to resemble.
	Match Match
	// DistinctFrom lists the records that an administrator has said this is not.
	DistinctFrom []string
	Summary      Summary
}

// Match points at the record that another duplicates. The zero value is no match.
type Match struct {
	// Checksum is the other record's, when the match was made.
	ID, Checksum string
	// Reason names what matched, and quotes no value.
	Reason string
	// Reviewed is set once an administrator has agreed.
	Reviewed bool
}

// RecordID returns the aggregator's identifier for a source's DC.Identifier, which cannot be worked back from it.
func (s *Store) RecordID(source, identifier string) string {
	sum := sha256.Sum256([]byte(s.salt + "\x00" + source + "\x00" + identifier))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:15]))
}

// Summary is an encoded ispp.Summary. It is small, and costs the garbage collector nothing to keep.
type Summary []byte

// Only options out of range make these fail. Decoding takes all that encoding gives, since one
// summary that could not be read would stop every copy of the server.
var (
	summaryEncoding, _ = cbor.EncOptions{Time: cbor.TimeRFC3339Nano}.EncMode()
	summaryDecoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: ispp.MaxBytes}.DecMode()
)

// Summarise encodes a summary.
func Summarise(summary *ispp.Summary) (Summary, error) { return summaryEncoding.Marshal(summary) }

// Decode returns the summary that was encoded.
func (s Summary) Decode() (summary ispp.Summary, err error) {
	err = summaryDecoding.Unmarshal(s, &summary)
	return summary, wrap("decode a stored summary", err)
}

// Document is a record's canonical XML, compressed.
type Document []byte

// Compress prepares XML for storing.
func Compress(xml []byte) (Document, error) {
	document, err := minlz.Encode(nil, xml, minlz.LevelFastest)
	return document, wrap("compress a document", err)
}

// XML returns it whole, with any withheld address.
func (d Document) XML() ([]byte, error) {
	xml, err := minlz.Decode(nil, d)
	return xml, wrap("decompress a stored document", err)
}

// Stored is a record with its document.
type Stored struct {
	Record
	// Document, in a write, is nil to keep the one already stored.
	Document Document
}

const recordColumns = `id, source, kind, state, published, authoritative, checksum, received, changed, accuracy, lat, lon,
	match_id, match_checksum, match_reason, match_reviewed, distinct_from, summary`

func (r *Record) fields() []any {
	return []any{&r.ID, &r.Source, &r.Kind, &r.State, &r.Published, &r.Authoritative, &r.Checksum, &r.Received, &r.Changed,
		&r.Position.Accuracy, &r.Position.Lat, &r.Position.Lon,
		&r.Match.ID, &r.Match.Checksum, &r.Match.Reason, &r.Match.Reviewed, &r.DistinctFrom, (*[]byte)(&r.Summary)}
}

func (s *Stored) fields() []any { return append(s.Record.fields(), (*[]byte)(&s.Document)) }

// Changes returns up to limit records that have changed after a stamp, earliest first.
func (s *Store) Changes(ctx context.Context, after Stamp, limit int) ([]Record, error) {
	records, err := database.Collect(ctx, s.pool, (*Record).fields,
		`SELECT `+recordColumns+` FROM ispp.records WHERE changed > $1 ORDER BY changed LIMIT $2`, after, limit)
	return records, wrap("read changed records", err)
}

// Fetch returns those of the records that exist, by identifier.
func (s *Store) Fetch(ctx context.Context, ids ...string) (map[string]*Stored, error) {
	found, err := database.Collect(ctx, s.pool, (*Stored).fields,
		`SELECT `+recordColumns+`, document FROM ispp.records WHERE id = ANY($1)`, ids)
	byID := make(map[string]*Stored, len(found))
	for i := range found {
		byID[found[i].ID] = &found[i]
	}
	return byID, wrap("read records", err)
}

// Span selects published records for a harvest.
type Span struct {
	// After is exclusive and Until inclusive.
	After, Until Stamp
	// Source and Kind select nothing out if they are empty.
	Source string
	Kind   ispp.Kind
	Limit  int
	// Documents asks for the documents of Indexed records.
	Documents bool
}

// Published returns the records in a span that are or have been Indexed, earliest first.
func (s *Store) Published(ctx context.Context, span Span) ([]Stored, error) {
	records, err := database.Collect(ctx, s.pool, (*Stored).fields, `
		SELECT `+recordColumns+`, CASE WHEN $5 AND state = 'indexed' THEN document END FROM ispp.records
		WHERE changed > $1 AND changed <= $2 AND published AND $3 IN ('', source) AND $6 IN ('', kind)
		ORDER BY changed LIMIT $4`, span.After, span.Until, span.Source, span.Limit, span.Documents, span.Kind)
	return records, wrap("read published records", err)
}
