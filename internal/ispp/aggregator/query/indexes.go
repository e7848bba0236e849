package query

import (
	"math"
	"strconv"
	"strings"

	"github.com/lodge/lodge/internal/ispp/aggregator/index"
	"github.com/lodge/lodge/internal/ispp/aggregator/words"
	"github.com/lodge/lodge/internal/ispp/cql"
)

// Index is something that a query can name.
type Index struct {
	Name, Title string
	Aliases     []string
	Relations   []string
	compile     func(c *Compiler, relation string, term cql.Term) (index.Query, error)
}

// Indexes lists them all.
var Indexes = []Index{
	textIndex("cql.serverChoice", "Words anywhere in the record", index.Anywhere, "cql.anywhere", "cql.anyIndexes", "cql.keywords"),
	textIndex("dc.title", "Words in the title", index.Title, "title"),
	textIndex("dc.description", "Words in the description", index.Description, "description"),
	textIndex("EligibilityCriteria", "Words in the eligibility criteria", index.Eligibility),
	valueIndex("Subject", "A subject's id, which finds its narrower subjects too", subject, "dc.subject"),
	valueIndex("ReferralCriteria", "A referral criterion's id", has(index.ReferralCriteria)),
	valueIndex("AccessChannel", "An access channel's id", has(index.AccessChannel)),
	valueIndex("Language", "A spoken language's id", has(index.Language)),
	valueIndex("Flags", "WheelChairAccess, SpecialNeeds, SchoolPickup or DietaryNeeds", has(index.Flag)),
	valueIndex("Vacancies", "Whether there are places now: true or false", vacancies),
	numberIndex("AgeRangeMin", "The youngest age, in years", index.AgeMin),
	numberIndex("AgeRangeMax", "The oldest age, in years", index.AgeMax),
	{Name: "Location", Title: "A town, region, outcode or postcode, with the radius parameter", Relations: equality, compile: location},
	{Name: "geostr", Title: "Latitude and longitude, with the radius parameter", Relations: equality, compile: coordinates},
	valueIndex("Authority", "A source's code or title", authority),
	valueIndex("InternalId", "The aggregator's identifier", internalID, "rec.id", "rec.identifier"),
	valueIndex("restp", "ServiceProvider for childcare, or Service for a family service", has(index.Kind)),
	{Name: "cql.allRecords", Title: "Every record", Relations: equality, compile: everything},
}

var equality = []string{"=", "==", "adj"}

// Find returns the index with a name in any case, or nil.
func Find(name string) *Index {
	// The explain record puts ISPP's own indexes in a set of that name.
	name = strings.TrimPrefix(name, "ispp.")
	for i := range Indexes {
		for _, known := range append([]string{Indexes[i].Name}, Indexes[i].Aliases...) {
			if strings.EqualFold(known, name) {
				return &Indexes[i]
			}
		}
	}
	return nil
}

func everything(*Compiler, string, cql.Term) (index.Query, error) { return index.And{}, nil }

func textIndex(name, title string, field index.Field, aliases ...string) Index {
	compile := func(c *Compiler, relation string, term cql.Term) (index.Query, error) {
		switch {
		case term.Everything():
			return index.And{}, nil
		case relation == "adj" || relation == "==":
			return c.phrase(field, term)
		}
		parts, err := c.eachWord(field, term)
		switch {
		case len(parts) == 0:
			return nil, err
		case relation == "any":
			return index.Or(parts), nil
		}
		return index.And(parts), nil
	}
	return Index{name, title, aliases, []string{"=", "all", "any", "adj", "=="}, compile}
}

func (c *Compiler) phrase(field index.Field, term cql.Term) (index.Query, error) {
	if term.Masked() {
		return nil, cql.Diagnose(cql.UnsupportedMasking, string(term), "A phrase cannot have *, ? or ^ in it. Put a backslash before one that is meant as text.")
	}
	all := words.Split(term.Text())
	if len(all) == 0 {
		return nil, nil
	}
	c.words, c.scans = c.words+len(all), c.scans+min(len(all)-1, 1)
	return index.Phrase{Field: field, Words: all}, nil
}

// eachWord leaves out words such as "the", unless there are no others.
func (c *Compiler) eachWord(field index.Field, term cql.Term) ([]index.Query, error) {
	var parts, fillers []index.Query
	for _, written := range term.Words() {
		text, isPrefix := written.Stem()
		if !isPrefix {
			text = written.Text()
		}
		all := words.Split(text)
		switch {
		case written.Masked() && !isPrefix:
			return nil, cql.Diagnose(cql.UnsupportedMasking, string(written), "Only a * at the end of a word is supported. Put a backslash before a *, ? or ^ that is meant as text.")
		case isPrefix && (len(all) == 0 || len(all[len(all)-1]) < index.MinPrefix):
			return nil, cql.Diagnose(cql.MaskedWordTooShort, strconv.Itoa(index.MinPrefix), "Put at least %d letters before a *.", index.MinPrefix)
		}
		c.words += len(all)
		for i, text := range all {
			switch word := (index.Word{Field: field, Text: text}); {
			case isPrefix && i == len(all)-1:
				c.scans++
				parts = append(parts, index.Prefix(word))
			case words.IsFiller(text):
				fillers = append(fillers, word)
			default:
				parts = append(parts, word)
			}
		}
	}
	if len(parts) == 0 {
		return fillers, nil
	}
	return parts, nil
}

// A selector finds the records with one value.
type selector func(c *Compiler, value string) (index.Query, error)

func valueIndex(name, title string, selects selector, aliases ...string) Index {
	compile := func(c *Compiler, relation string, term cql.Term) (index.Query, error) {
		switch {
		case term.Everything() && relation != "<>":
			return index.And{}, nil
		case term.Masked():
			return nil, cql.Diagnose(cql.UnsupportedMasking, string(term), "The index %s takes whole values, with no *, ? or ^.", name)
		}
		values := []cql.Term{term}
		if relation == "any" || relation == "all" {
			values = term.Words()
		}
		c.words += len(values)
		parts := make([]index.Query, len(values))
		for i, value := range values {
			var err error
			if parts[i], err = selects(c, strings.TrimSpace(value.Text())); err != nil {
				return nil, err
			}
		}
		switch relation {
		case "any":
			return index.Or(parts), nil
		case "<>":
			return index.Not{Query: parts[0]}, nil
		}
		return index.And(parts), nil
	}
	return Index{name, title, aliases, []string{"=", "==", "adj", "any", "all", "<>"}, compile}
}

func has(key index.Key) selector {
	return func(_ *Compiler, value string) (index.Query, error) { return index.Has{Key: key, Value: value}, nil }
}

func subject(c *Compiler, id string) (index.Query, error) {
	return index.Has{Key: index.Subject, Value: c.Vocabulary.Preferred(id)}, nil
}

func authority(c *Compiler, name string) (index.Query, error) {
	return index.Has{Key: index.Source, Value: c.SourceNamed(name)}, nil
}

func internalID(_ *Compiler, id string) (index.Query, error) {
	return index.ID(strings.ToLower(id)), nil
}

func vacancies(_ *Compiler, value string) (index.Query, error) {
	has, err := strconv.ParseBool(strings.ToLower(value))
	if err != nil {
		return nil, cql.Diagnose(cql.InvalidTerm, value, "Vacancies is true or false.")
	}
	return index.Has{Key: index.Vacancies, Value: strconv.FormatBool(has)}, nil
}

func numberIndex(name, title string, key index.Key) Index {
	compile := func(_ *Compiler, relation string, term cql.Term) (index.Query, error) {
		parsed, err := strconv.ParseInt(strings.TrimSpace(term.Text()), 10, 32)
		if err != nil {
			return nil, cql.Diagnose(cql.InvalidTerm, term.Text(), "%s is a whole number of years.", name)
		}
		n := int(parsed)
		below, above := index.Between{Key: key, Min: math.MinInt, Max: n - 1}, index.Between{Key: key, Min: n + 1, Max: math.MaxInt}
		switch relation {
		case "<":
			return below, nil
		case "<=":
			below.Max = n
			return below, nil
		case ">":
			return above, nil
		case ">=":
			above.Min = n
			return above, nil
		case "<>":
			return index.Or{below, above}, nil
		}
		return index.Between{Key: key, Min: n, Max: n}, nil
	}
	return Index{name, title, nil, []string{"=", "==", "<", "<=", ">", ">=", "<>"}, compile}
}
