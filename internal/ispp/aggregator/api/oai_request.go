package api

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
)

// oaiError is one of the protocol's own errors, which are sent in a 200.
type oaiError struct{ code, message string }

func (e *oaiError) Error() string { return e.message }

func oaiErrorf(code, format string, args ...any) error {
	return &oaiError{code, fmt.Sprintf(format, args...)}
}

const (
	badVerb     = "badVerb"
	badArgument = "badArgument"
	tokenName   = "resumptionToken"
)

// verb is what OAI-PMH allows a request to have, and what answers it.
type verb struct {
	required, optional []string
	answer             func(*oaiRequest, *xmlWriter) error
}

var verbs = map[string]verb{
	"Identify":            {nil, nil, (*oaiRequest).identify},
	"ListMetadataFormats": {nil, []string{"identifier"}, (*oaiRequest).listFormats},
	"ListSets":            {nil, []string{tokenName}, (*oaiRequest).listSets},
	"GetRecord":           {[]string{"identifier", "metadataPrefix"}, nil, (*oaiRequest).getRecord},
	"ListIdentifiers":     {[]string{"metadataPrefix"}, []string{"from", "until", "set", tokenName}, (*oaiRequest).list},
	"ListRecords":         {[]string{"metadataPrefix"}, []string{"from", "until", "set", tokenName}, (*oaiRequest).list},
}

// A reply repeats the arguments, so one that the protocol's schema would not allow there is a bad one.
var argumentPatterns = map[string]*regexp.Regexp{
	"metadataPrefix": regexp.MustCompile(`^[\w.!~*'()-]+$`),
	"set":            regexp.MustCompile(`^[\w.!~*'()-]+(:[\w.!~*'()-]+)*$`),
	"identifier":     regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*:[\w.!~*'():/;?@&=+$,-]+|[\w.-]+)$`),
}

// checkArguments takes the arguments without apikey, which the protocol knows nothing of.
func checkArguments(p url.Values) (verb, error) {
	v, known := verbs[p.Get("verb")]
	if !known || len(p["verb"]) > 1 {
		return v, oaiErrorf(badVerb, "Give one verb, from %s.", strings.Join(slices.Sorted(maps.Keys(verbs)), ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(p)) {
		switch pattern := argumentPatterns[name]; {
		case name != "verb" && !slices.Contains(v.required, name) && !slices.Contains(v.optional, name):
			return v, oaiErrorf(badArgument, "%s does not take %.100q.", p.Get("verb"), name)
		case len(p[name]) > 1:
			return v, oaiErrorf(badArgument, "%s is given twice.", name)
		case pattern != nil && !pattern.MatchString(p.Get(name)):
			return v, oaiErrorf(badArgument, "%s is malformed.", name)
		}
	}
	if p.Has(tokenName) {
		if len(p) > 2 {
			return v, oaiErrorf(badArgument, "A resumptionToken goes with the verb and apikey alone.")
		}
		return v, nil
	}
	for _, name := range v.required {
		if !p.Has(name) {
			return v, oaiErrorf(badArgument, "%s needs %s.", p.Get("verb"), name)
		}
	}
	return v, nil
}

// selection is where a harvest has got to. A resumption token is one of these, so it never
// expires, and any copy of the server can take it.
type selection struct {
	prefix, set  string
	after, until store.Stamp
}

func (s selection) token() string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%s %s %d %d", s.prefix, s.set, s.after, s.until))
}

var (
	earliest = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	never    = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

	errBadToken  = oaiErrorf("badResumptionToken", "That is not a resumptionToken from this repository. Start the harvest again.")
	tokenPattern = regexp.MustCompile(`^(\w+) ([\w.:-]*) (\d{1,18}) (\d{1,18})$`)
)

func readToken(token string) (selection, error) {
	text, err := base64.RawURLEncoding.DecodeString(token)
	parts := tokenPattern.FindStringSubmatch(string(text))
	if err != nil || parts == nil || findFormat(parts[1]) == nil {
		return selection{}, errBadToken
	}
	// The pattern allows only numbers that fit.
	after, _ := strconv.ParseInt(parts[3], 10, 64)
	until, _ := strconv.ParseInt(parts[4], 10, 64)
	return selection{parts[1], parts[2], store.Stamp(after), store.Stamp(until)}, nil
}

func readSelection(p url.Values) (selection, error) {
	if p.Has(tokenName) {
		return readToken(p.Get(tokenName))
	}
	from, _, fromErr := readDate(p, "from", earliest)
	until, unit, untilErr := readDate(p, "until", never)
	switch {
	case fromErr != nil || untilErr != nil:
		return selection{}, oaiErrorf(badArgument, "from and until are dates such as 2026-09-14, or times such as 2026-09-14T09:30:00Z.")
	case p.Has("from") && p.Has("until") && (len(p.Get("from")) != len(p.Get("until")) || until.Before(from)):
		return selection{}, oaiErrorf(badArgument, "from and until must both be dates or both be times, and from must not be the later.")
	}
	return selection{p.Get("metadataPrefix"), p.Get("set"), store.StampOf(from) - 1, store.StampOf(until.Add(unit)) - 1}, nil
}

const secondsLayout = "2006-01-02T15:04:05Z"

// readDate also returns how long the date or time lasts.
func readDate(p url.Values, name string, fallback time.Time) (time.Time, time.Duration, error) {
	if !p.Has(name) {
		return fallback, 0, nil
	}
	layout, unit := time.DateOnly, 24*time.Hour
	if len(p.Get(name)) == len(secondsLayout) {
		layout, unit = secondsLayout, time.Second
	}
	t, err := time.Parse(layout, p.Get(name))
	if err == nil && t.Year() == 0 {
		err = strconv.ErrRange
	}
	return t, unit, err
}

// sourceSet holds every record, and has a set below it for each source.
const sourceSet = "source"

// span returns what a selection asks of the store, or false if nothing can be in it.
func (s selection) span(f *format) (store.Span, bool) {
	span := store.Span{After: s.after, Until: s.until, Kind: f.kind}
	if code, isSource := strings.CutPrefix(s.set, sourceSet+":"); isSource {
		span.Source = code
		return span, true
	}
	if kind := ispp.Kind(s.set); kind == ispp.ECD || kind == ispp.FSD {
		span.Kind = kind
		return span, f.holds(kind)
	}
	return span, s.set == "" || s.set == sourceSet
}
