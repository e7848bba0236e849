package ispp

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/ispp/words"
)

const withheldMark = "[withheld]"

// redactor takes a withheld address out of free text. Its phrases are folded and
// have no spaces, so that case, accents, spacing and punctuation hide nothing.
type redactor struct {
	secrets   []string // what locates the home: its name, street and reference numbers
	postcodes []string
	// areas are the village, town and county. They go only beside a secret:
	// elsewhere they are part of other names, such as the council's.
	areas    []string
	outcodes []string
	names    []string // the provider's, which an address may begin with
}

func newRedactor(names ...string) *redactor {
	r := &redactor{}
	for _, name := range names {
		r.names = append(r.names, squash(name))
	}
	return r
}

func squash(text string) string { return strings.Join(words.Split(text), "") }

var (
	// locators give a place away whether or not the record's address repeats them.
	locators = regexp.MustCompile(strings.Join([]string{
		`\b` + outcodePattern + `[ \x{A0}]*` + incodePattern + `\b`,
		`\b\d{1,4}[A-Za-z]?,? (?:[A-Z][A-Za-z'’.]+ ){1,3}(?i:Road|Rd|Street|St|Avenue|Ave|Lane|Close|Drive|Crescent|Way|Grove|Gardens|Terrace|Place|Court|Mews)\b`,
		`-?\b\d{1,2}\.\d{3,}`,                                        // a latitude or longitude
		`\d{1,2}° ?\d{1,2}['′’](?: ?[\d.]+["″”]?)?`,                  // the same, in minutes and seconds
		`\b[HNOST][A-HJ-Z] ?\d{3,5} ?\d{3,5}\b`,                      // a National Grid reference
		`\b[1-6]\d{5}\b[ ,/]+(?:(?i:n|y|northing)\W{0,2})?\d{5,7}\b`, // an easting and northing
		`(?i:uprn)\W{0,3}\d+`,
		`\b[2-9CFGHJMPQRVWX]{4,8}\+[2-9CFGHJMPQRVWX]{2,3}\b`, // a plus code
		`///\pL+\.\pL+\.\pL+`,                                // what3words
		`(?i:(?:https?://)?(?:www\.)?(?:maps\.[a-z.]+|goo\.gl/maps|(?:google|bing)\.[a-z.]+/maps|(?:openstreetmap|streetmap|what3words|w3w|osm)\.[a-z.]+)[/?]\S*)`,
	}, "|"))
	anyPostcode = regexp.MustCompile(`(?i)\b(` + outcodePattern + `)\s*` + incodePattern + `\b`)
	// houseNumber is what may stand just before the name of a street.
	houseNumber = regexp.MustCompile(`(?i)(?:\b(?:no\.?|number|flat) *)?\b\d{1,4}[a-z]?(?: *[-/] *\d{1,4}[a-z]?)?[\s\x{A0},]*$`)
)

type span struct{ start, end int }

// redact replaces each mention of the address. A registration number can look
// like a grid reference, so it is searched only for this record's own address.
func (r *redactor) redact(text string, registration bool) string {
	folded := foldText(text)
	var spans []span
	for _, secret := range r.secrets {
		// A long phrase is unmistakable even inside a word, as in an email address.
		for _, s := range folded.find(secret, len(secret) >= 8) {
			if before := text[max(s.start-32, 0):s.start]; strings.ContainsAny(before, "0123456789") {
				s.start -= len(houseNumber.FindString(before))
			}
			spans = append(spans, s)
		}
	}
	for _, code := range r.postcodes {
		spans = append(spans, folded.find(code, true)...)
	}
	if !registration && strings.ContainsAny(text, "0123456789/?+") {
		for _, at := range locators.FindAllStringIndex(text, -1) {
			spans = append(spans, span{at[0], at[1]})
		}
		for _, at := range anyPostcode.FindAllStringSubmatchIndex(text, -1) {
			if slices.Contains(r.outcodes, strings.ToUpper(text[at[2]:at[3]])) {
				spans = append(spans, span{at[0], at[1]})
			}
		}
	}
	if spans == nil {
		return text
	}
	return r.cut(folded, spans)
}

// cut replaces the spans, and the areas that follow them, joining those that touch.
func (r *redactor) cut(t foldedText, spans []span) string {
	secretStarts := map[int]bool{}
	for _, s := range spans {
		secretStarts[s.start] = true
	}
	for _, area := range r.areas {
		spans = append(spans, t.find(area, false)...)
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for _, s := range spans {
		const longestGap = 8
		touches := done > 0 && (s.start <= done || s.start-done <= longestGap && strings.Trim(t.text[done:s.start], xmlSpace+",\u00a0") == "")
		switch {
		case touches:
			done = max(done, s.end)
		case secretStarts[s.start]:
			out.WriteString(t.text[done:s.start] + withheldMark)
			done = s.end
		}
	}
	return out.String() + t.text[done:]
}
