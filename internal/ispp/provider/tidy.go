package provider

import (
	"errors"
	"fmt"
	"net/mail"
	"net/url"
	"regexp"
	"strings"

	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/source"
)

const yes, no = "true", "false"

func tidyYesOrNo(text string) (string, error) {
	switch strings.ToLower(text) {
	case yes, "yes", "y", "t", "1":
		return yes, nil
	case no, "no", "n", "f", "0":
		return no, nil
	}
	return text, fmt.Errorf("is %q, which is neither yes nor no; write one of those, or map your own words under codes", text)
}

// nonDomestic is the one type of provision that is not in somebody's home.
const nonDomestic = "CCN"

// provisionTypes are in Ofsted's words.
var provisionTypes = map[string]string{
	"CMR": "Childminder", "HCR": "Home childcarer", "CCD": "Childcare on domestic premises", nonDomestic: "Childcare on non-domestic premises",
}

func tidyProvisionType(text string) (string, error) {
	for code, label := range provisionTypes {
		if strings.EqualFold(text, code) || source.Fold(text) == source.Fold(label) {
			return code, nil
		}
	}
	return text, fmt.Errorf("is %q; give CMR (childminder), HCR (home childcarer), CCD (on domestic premises) or CCN (on non-domestic premises), or map your own under codes", text)
}

// oneLine joins the lines of an address that was typed in one cell.
func oneLine(text string) (string, error) {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.Trim(strings.Join(strings.Fields(line), " "), ", "); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, ", "), nil
}

var inwardPattern = regexp.MustCompile(`^\d[A-Z]{2}$`)

// tidyPostcode refuses one that is cut short, as closing up S2 4 would make it the district S24, and EX16 4A would be in EX1.
func tidyPostcode(text string) (string, error) {
	postcode, err := extract.Normalise(text, extract.Postcode)
	_, inward, isWhole := strings.Cut(postcode, " ")
	if err != nil || isWhole && !inwardPattern.MatchString(inward) || !isWhole && strings.Contains(text, " ") {
		return text, fmt.Errorf("is %q, which is not a postcode; correct it", text)
	}
	return postcode, nil
}

const extensionMark = " ext "

var (
	extensionPattern = regexp.MustCompile(`(?i)[ ,]*\(?(?:x|extn?|extension)[.: ]*(\d{1,6})\)?$`)
	countryPattern   = regexp.MustCompile(`^\(?(?:\+ ?|00 ?)44\)?[ .-]*(?:\(0\)|0)?[ .-]*\(?`)
	phoneSeparators  = strings.NewReplacer("(", " ", ")", " ", ".", " ", "–", " ", "‑", " ", "-", " ")
)

// tidyTelephone gives a national number in groups of digits, and any extension after extensionMark.
func tidyTelephone(text string) (string, error) {
	// A number exported as a decimal ends in .0.
	number, extension := strings.TrimSuffix(text, ".0"), ""
	if found := extensionPattern.FindStringSubmatch(text); found != nil {
		number, extension = strings.TrimSuffix(text, found[0]), extensionMark+found[1]
	}
	number = strings.Join(strings.Fields(phoneSeparators.Replace(countryPattern.ReplaceAllString(number, "0"))), " ")
	digits := strings.ReplaceAll(number, " ", "")
	const national = 11
	switch {
	case strings.Trim(digits, "0123456789") != "" || digits == "":
	// A spreadsheet takes the number for a number, and drops the 0 or the + before it.
	case (len(digits) == national-1 || len(digits) == national-2) && digits[0] != '0':
		return "0" + number + extension, nil
	case len(digits) == national+1 && strings.HasPrefix(number, "44"):
		return "0" + strings.TrimSpace(number[2:]) + extension, nil
	case len(digits) < national || len(digits) == national && digits[0] == '0':
		return number + extension, nil
	}
	return text, fmt.Errorf("is %q, which is not one UK telephone number; give one, or leave it empty", text)
}

func tidyEmail(text string) (string, error) {
	address, err := mail.ParseAddress(strings.TrimPrefix(text, "mailto:"))
	if err != nil {
		return text, fmt.Errorf("is %q, which is not one email address; give one, or leave it empty", text)
	}
	return address.Address, nil
}

// tidyWebsite adds the scheme that people leave out, without which a link would lead back to the aggregator.
func tidyWebsite(text string) (string, error) {
	address := text
	if !strings.Contains(text, "://") {
		address = "https://" + text
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || !strings.Contains(u.Hostname(), ".") || strings.ContainsAny(text, " \n") {
		return text, fmt.Errorf("is %q, which is not one web address; give one, or leave it empty", text)
	}
	return address, nil
}

// items splits a list at semicolons and line breaks.
func items(list string) (found []string) {
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ';' || r == '\n' }) {
		if item = strings.TrimSpace(item); item != "" {
			found = append(found, item)
		}
	}
	return found
}

var errTerms = errors.New("must give each term's ID and name, with semicolons between terms, as in 4149: Nurseries; 001-7: Childcare")

func tidyTerms(list string) (string, error) {
	terms := items(list)
	for i, term := range terms {
		id, name, _ := strings.Cut(term, ":")
		if id, name = strings.TrimSpace(id), strings.TrimSpace(name); id == "" || name == "" || strings.Contains(id, " ") {
			return list, errTerms
		}
		terms[i] = id + ": " + name
	}
	return strings.Join(terms, "; "), nil
}
