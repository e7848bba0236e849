// Package match decides whether two ISPP records describe one setting or service,
// and gives the keys by which a store finds the records worth comparing.
//
// A record wrongly taken for a duplicate vanishes from search, which is worse than
// one listed twice. So every rule needs two things to agree, and any conflict wins.
package match

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/ispp"
)

// Field is something that can be compared. One left out of Rules is evidence
// neither for nor against.
type Field string

const (
	FieldName    Field = "name"
	FieldAddress Field = "address" // without it, only outcodes are compared
	FieldPhone   Field = "phone"
	FieldEmail   Field = "email"
	FieldURN     Field = "urn"
	FieldType    Field = "type" // the sort of provision and its ages, which only keep records apart
)

// AllFields lists the fields, all of which are compared by default.
var AllFields = []Field{FieldName, FieldAddress, FieldPhone, FieldEmail, FieldURN, FieldType}

// Rules says what to compare.
type Rules struct {
	Fields []Field // empty turns duplicate detection off
	// MaxMiles is how far apart two different postcodes may be and still be taken
	// for one address.
	MaxMiles float64
}

// DefaultRules returns the rules whose accuracy has been measured.
func DefaultRules() Rules { return Rules{Fields: slices.Clone(AllFields), MaxMiles: 0.5} }

// Validate reports a setting that is out of range.
func (r Rules) Validate() error {
	for _, f := range r.Fields {
		if !slices.Contains(AllFields, f) {
			return fmt.Errorf("%q is not a field that can be compared: choose from %v", f, AllFields)
		}
	}
	if !(r.MaxMiles >= 0 && r.MaxMiles <= 50) {
		return errors.New("the distance between duplicates must be from 0 to 50 miles")
	}
	return nil
}

func (r Rules) compares(f Field) bool { return slices.Contains(r.Fields, f) }

// Record is a record's summary and where it was geocoded to.
type Record struct {
	Summary  ispp.Summary
	Position *Position // nil if it could not be placed
}

// Position is a latitude and longitude, in degrees.
type Position struct{ Lat, Lon float64 }

// Verdict is the result of a comparison. It holds no value from either record.
type Verdict struct {
	Duplicate bool
	Score     int      // higher is more alike; only for ranking duplicates
	Matched   []string // such as "same name"; empty unless Duplicate
}

// String lists what matched, as in "same name, same address and same telephone".
func (v Verdict) String() string {
	if len(v.Matched) < 2 {
		return strings.Join(v.Matched, "")
	}
	last := len(v.Matched) - 1
	return strings.Join(v.Matched[:last], ", ") + " and " + v.Matched[last]
}

// Compare judges two records. Their order does not matter.
func (r Rules) Compare(a, b Record) Verdict { return r.CompareProfiles(Prepare(a), Prepare(b)) }
