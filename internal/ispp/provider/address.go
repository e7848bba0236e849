package provider

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/record"
)

// What the schemas allow of an address.
const (
	lineLength             = 35
	fewestLines, mostLines = 2, 5
)

var (
	addressFields  = []string{"address_1", "address_2", "address_3", "town"}
	outcodePattern = regexp.MustCompile(`^[A-Z]{1,2}[0-9R][0-9A-Z]?$`)
	// plainForms are for what does not come apart into a letter and an accent.
	plainForms = strings.NewReplacer("‘", "'", "’", "'", "`", "'", "´", "'", "“", `"`, "”", `"`, "–", "-", "—", "-", "‑", "-", "…", "...", "|", ",",
		"ß", "ss", "æ", "ae", "Æ", "AE", "œ", "oe", "Œ", "OE", "ø", "o", "Ø", "O", "ł", "l", "Ł", "L", "đ", "d", "Đ", "D", "ı", "i")
)

// plain spells an address in the schemas' few characters: Tŷ Café as Ty Cafe.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(plainForms.Replace(text)))
}

// putAddress fits the address to the schemas' two to five short lines.
func (d *draft) putAddress() {
	path := map[ispp.Kind]string{ispp.ECD: ecdLines, ispp.FSD: fsdLines}[d.kind]
	postcode := d.Values["postcode"]
	isOutcode := outcodePattern.MatchString(postcode)
	if isOutcode && d.kind == ispp.FSD {
		d.fail(CodeInvalid, "postcode", fmt.Sprintf("is %q, and a service needs the whole of it; complete it", postcode))
		return
	}

	var parts []string
	for _, name := range addressFields {
		part := plain(d.Values[name])
		if i := strings.IndexFunc(part, func(r rune) bool { return r > '~' && r != '£' && r != '€' }); i >= 0 {
			d.fail(CodeInvalid, name, fmt.Sprintf("has %q in it, which ISPP does not allow in an address; use unaccented letters", []rune(part[i:])[0]))
		} else if part != "" {
			parts = append(parts, part)
		}
	}
	if slices.ContainsFunc(addressFields, d.HasErrorIn) {
		return
	}
	if d.Values["consent"] == no && len(parts) == 1 && d.Values["town"] != "" {
		// A town alone would be taken for the street, and cut out of the provider's name and the council's.
		parts = nil
	}
	lines := fitLines(parts)
	if d.Values["consent"] == no && len(lines) > 0 {
		// It will be taken out again, and with it every mention of it elsewhere. For that it need only be valid.
		lines = append(lines, lines[0])[:min(max(len(lines), fewestLines), mostLines)]
	}
	fits := len(lines) >= fewestLines && len(lines) <= mostLines
	switch {
	case fits:
		for i, line := range lines {
			d.set("address_1", fmt.Sprintf("%sLine[%d]", path, i+1), line)
		}
	case len(lines) == 0 && (postcode == "" || d.kind == ispp.ECD):
		// The outcode still lets it be found.
	case len(lines) < fewestLines:
		missing := "address_1"
		if d.Values[missing] != "" {
			missing = "town"
		}
		d.fail(record.CodeRequired, missing, "has no value, and ISPP needs two lines of an address; fill it in")
	default:
		d.fail(CodeInvalid, "address_1", fmt.Sprintf("and the rest of the address need %d lines of %d characters, and ISPP allows %d; shorten them", len(lines), lineLength, mostLines))
	}

	outcode, _, _ := strings.Cut(postcode, " ")
	switch {
	case postcode == "":
	case fits && !isOutcode:
		d.set("postcode", path+"PostCode", postcode)
	case d.kind == ispp.ECD:
		d.set("postcode", setting+"PostcodeOutcode", outcode)
	}
}

// fitLines keeps each part to a line of its own if it can. Otherwise it breaks them, at commas for
// choice, and if that makes too many it runs them together.
func fitLines(parts []string) (lines []string) {
	if len(parts) == 1 {
		parts = clauses(parts[0])
	}
	for _, part := range parts {
		var pieces []string
		for _, clause := range clauses(part) {
			pieces = append(pieces, pack(strings.Fields(clause), " ")...)
		}
		if len([]rune(part)) <= lineLength {
			pieces = []string{part}
		}
		lines = append(lines, pack(pieces, ", ")...)
	}
	if len(lines) > mostLines {
		return pack(lines, ", ")
	}
	return lines
}

func clauses(text string) []string { return items(strings.ReplaceAll(text, ",", ";")) }

// pack joins as many pieces as fit on each line.
func pack(pieces []string, separator string) (lines []string) {
	for _, piece := range pieces {
		if last := len(lines) - 1; last >= 0 && len([]rune(lines[last]+separator+piece)) <= lineLength {
			lines[last] += separator + piece
		} else {
			lines = append(lines, piece)
		}
	}
	return lines
}
