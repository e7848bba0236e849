package ispp_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/sample"
	"github.com/lodge/lodge/internal/testenv"
)

const creche = `<ProviderDescription xmlns="http://dcsf.gov.uk/XMLSchema/Childcare" xmlns:a="http://www.govtalk.gov.uk/people/AddressAndPersonalDetails">
  <DC.Title>Crèche &amp; Co, £5</DC.Title>
  <DC.Identifier>c1</DC.Identifier>
  <DC.Publisher>Sample Council</DC.Publisher>
  <DC.Date.Created>2026-01-02T03:04:05</DC.Date.Created>
  <ProviderDetails>
    <ProviderName>Sample Childcare</ProviderName>
    <ConsentVisibleAddress>true</ConsentVisibleAddress>
    <SettingDetails><PostalAddress><a:A_5LineAddress>
      <a:Line>12 Acacia Avenue</a:Line>
      <a:Line>Sheffield</a:Line>
      <a:PostCode>S2 4AN</a:PostCode>
    </a:A_5LineAddress></PostalAddress></SettingDetails>
    <ChildcareType>Creche</ChildcareType>
    <QualityAssurance><QualityLevel><QualityStatus Id="1" ItemName="Unknown" ListName="QA"/></QualityLevel></QualityAssurance>
    <FromOfsted>0</FromOfsted>
  </ProviderDetails>
</ProviderDescription>`

func edited(oldAndNew ...string) string { return strings.NewReplacer(oldAndNew...).Replace(creche) }

func declaring(label string) string { return `<?xml version="1.0" encoding="` + label + `"?>` + creche }

func encoded(enc encoding.Encoding, text string) string {
	out, err := enc.NewEncoder().String(text)
	if err != nil {
		panic(err)
	}
	return out
}

func parse(t testing.TB, text string) *ispp.Document {
	t.Helper()
	doc, err := ispp.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func sharedSample(t testing.TB, name string) string {
	data, err := os.ReadFile(testenv.Shared(t, "ispp/samples/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

var sameRecord = map[string]string{
	"declared UTF-8":           declaring("utf-8"),
	"UTF-8 with a mark":        "\ufeff" + declaring("UTF-8"),
	"UTF-16, little-endian":    encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), declaring("UTF-16")),
	"UTF-16, big-endian":       encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), creche),
	"UTF-16LE, with no mark":   encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), declaring("UTF-16LE")),
	"UTF-16BE, with no mark":   encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), declaring("UTF-16BE")),
	"UTF-8 labelled as UTF-16": declaring("utf-16"),
	"a mark and a stale label": "\ufeff" + declaring("ISO-8859-1"),
	"Latin-1":                  encoded(charmap.ISO8859_1, declaring("ISO-8859-1")),
	"Latin-9":                  encoded(charmap.ISO8859_15, declaring("iso-8859-15")),
	"Windows-1252":             encoded(charmap.Windows1252, declaring("windows-1252")),
	"Windows line ends":        edited("\n", "\r\n"),
	"no indentation":           edited("\n      ", "", "\n    ", "", "\n  ", ""),
	"other prefixes":           edited("</a:", "</", "<a:", "<", "</", "</ns0:", "<", "<ns0:", "xmlns=", "xmlns:ns0=", "xmlns:a=", "xmlns="),
	"references and comments":  edited("è", "&#xE8;<!-- accent -->", "&amp;", "<![CDATA[&]]>"),
	"attributes reordered":     edited(`Id="1" ItemName="Unknown"`, `ItemName='Unknown' Id='1'`),
	"a padded date":            edited("2026-01-02T03:04:05", "\n 2026-01-02T03:04:05 "),
	"schema hints": edited("<DC.Title", `<DC.Title xmlns:i="http://www.w3.org/2001/XMLSchema-instance" i:schemaLocation="a b" `+
		`xmlns:x="http://www.w3.org/2001/XMLSchema" i:type="x:string"`),
}

func TestEverySpellingOfARecordIsReadAlike(t *testing.T) {
	want := parse(t, creche)
	if got := want.Summary().Title; got != "Crèche & Co, £5" {
		t.Fatalf("got the title %q", got)
	}
	for name, text := range sameRecord {
		t.Run(name, func(t *testing.T) {
			if got := parse(t, text); got.Checksum() != want.Checksum() {
				t.Errorf("got %s\nwant %s", got.XML(), want.XML())
			}
		})
	}
}

// Stored checksums rest on this form, so it must not drift.
func TestTheCanonicalForm(t *testing.T) {
	want := strings.NewReplacer("\n      ", "", "\n    ", "", "\n  ", "", "\n", "", "a:", "apd:", "/>", "></QualityStatus>",
		`xmlns:a=`, `xmlns:apd=`, `Details">`, `Details" xmlns:bs7666="http://www.govtalk.gov.uk/people/bs7666">`).Replace(creche)
	doc := parse(t, creche)
	if string(doc.XML()) != want {
		t.Errorf("got %s\nwant %s", doc.XML(), want)
	}
	if doc.Checksum() == parse(t, edited("£5", "£6")).Checksum() {
		t.Error("a changed record has the same checksum")
	}
}

var refusals = []struct{ name, text, want string }{
	{"a bad value", edited("S2 4AN", "s24an"), `INVALID_VALUE: line 12, ProviderDetails/SettingDetails/PostalAddress/A_5LineAddress/PostCode: ` +
		`expected a postcode in capitals with one space, such as S2 4AN, but found "s24an"`},
	{"an accent in an address", edited("Sheffield", "Môn"), `line 11, ProviderDetails/SettingDetails/PostalAddress/A_5LineAddress/Line[2]: expected 1 to 35 characters of unaccented`},
	{"an empty value", edited(">0<", "><"), "INVALID_VALUE: line 16, ProviderDetails/FromOfsted: expected true, false, 1 or 0, but it is empty"},
	{"an element left out", edited("<DC.Publisher>Sample Council</DC.Publisher>", ""), "MISSING_ELEMENT: line 5, DC.Date.Created: expected DC.Publisher before DC.Date.Created"},
	{"the last left out", edited("<FromOfsted>0</FromOfsted>", ""), "MISSING_ELEMENT: line 6, ProviderDetails: expected FromOfsted before the end of ProviderDetails"},
	{"out of order", edited("<DC.Publisher>", "<eGMS.Keyword/><DC.Publisher>"), "UNEXPECTED_ELEMENT: line 4, eGMS.Keyword: expected Description, "},
	{"the wrong namespace", edited("a:PostCode", "PostCode"), "expected PostCode in namespace http://www.govtalk.gov.uk/people/AddressAndPersonalDetails"},
	{"markup in text", edited("Sample Childcare", "<b>x</b>"), "UNEXPECTED_ELEMENT: line 7, ProviderDetails/ProviderName/b: expected only text"},
	{"stray text", edited("</ChildcareType>", "</ChildcareType>oops"), `UNEXPECTED_TEXT: line 6, ProviderDetails: expected only elements, but found the text "oops"`},
	{"an attribute left out", edited(` Id="1"`, ""), "MISSING_ATTRIBUTE: line 15, ProviderDetails/QualityAssurance/QualityLevel/QualityStatus: expected the attribute Id"},
	{"a strange attribute", edited("<DC.Title", `<DC.Title xml:lang="en"`), "UNEXPECTED_ATTRIBUTE: line 2, DC.Title/@lang: expected no attributes"},
	{"nil", edited("<DC.Title", `<DC.Title xmlns:i="http://www.w3.org/2001/XMLSchema-instance" i:nil="true"`), "DC.Title/@xsi:nil: expected a value"},
	{"two problems", edited("true", "yes", "S2 4AN", "x"), "but found \"yes\"\nINVALID_VALUE: line 12"},
	{"a blank identifier", edited("c1", " "), "INVALID_IDENTIFIER: line 3, DC.Identifier"},
	{"a long identifier", edited("c1", strings.Repeat("x", 1001)), "INVALID_IDENTIFIER"},
	{"no namespace", "<ProviderDescription/>", "UNKNOWN_ROOT: line 1, ProviderDescription: expected ProviderDescription in namespace"},

	{"nothing", "", "NOT_XML: line 1: expected XML, but the document is empty"},
	{"not XML", "name,postcode", "NOT_XML: line 1: expected XML"},
	{"cut short", creche[:strings.Index(creche, "</DC.Identifier>")], "NOT_XML: line 3, DC.Identifier: expected this element's end tag"},
	{"crossed tags", edited("</DC.Title>", "</Title>"), "NOT_XML: line 2, DC.Title"},
	{"two records", creche + creche, "second root element"},
	{"two declarations", `<?xml version="1.0"?>` + declaring("latin1"), "only at the start"},
	{"a bare ampersand", edited("&amp;", "&"), "NOT_XML: line 2, DC.Title: invalid character entity & (no semicolon); write & as &amp;"},
	{"an undeclared prefix", edited("xmlns:a=", "xmlns:b="), "NOT_XML: line 9, A_5LineAddress: the prefix a is not declared"},
	{"a repeated attribute", edited(`Id="1"`, `Id="1" Id="2"`), "given twice"},
	{"a control character", edited("c1", "c&#0;"), "NOT_XML: line 3"},
	{"undeclared Latin-1", encoded(charmap.ISO8859_1, creche), "BAD_ENCODING: line 2, DC.Title: the text is not UTF-8"},
	{"UTF-16 that nothing shows", encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "\n"+creche), "BAD_ENCODING"},
	{"an unknown encoding", declaring("klingon"), `BAD_ENCODING: line 1: the encoding "klingon" is not known`},

	{"entity expansion", `<!DOCTYPE r [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>` + edited("c1", "&b;"), "DOCTYPE_FORBIDDEN: line 1"},
	{"an external entity", `<!DOCTYPE r [<!ENTITY e SYSTEM "testdata/absent.txt">]>` + edited("c1", "&e;"), "DOCTYPE_FORBIDDEN"},
	{"deep nesting", strings.Repeat("<a>", 100_000), "TOO_DEEP: line 1, a: expected elements nested at most 32 deep"},
	{"too many bytes", creche + strings.Repeat(" ", ispp.MaxBytes), "TOO_LARGE: expected at most 1 MiB"},
	{"too many bytes once canonical", edited("Sample Childcare", strings.Repeat(">", ispp.MaxBytes/2)), "TOO_LARGE"},
	{"too many elements", "<a>" + strings.Repeat("<b/>", 30_000), "TOO_LARGE: line 1, b: expected at most 20000 elements"},
	{"too many attributes", "<a" + strings.Repeat(` b=""`, 65) + "/>", "TOO_LARGE"},
}

func TestRefusalsSayWhereAndWhatWasExpected(t *testing.T) {
	for _, c := range refusals {
		t.Run(c.name, func(t *testing.T) {
			_, err := ispp.Parse([]byte(c.text))
			if _, ok := errors.AsType[*ispp.Invalid](err); !ok || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v\nwant %s", err, c.want)
			}
		})
	}
}

func TestAReplyStaysSmallHoweverMuchIsWrong(t *testing.T) {
	_, err := ispp.Parse([]byte(edited("<a:Line>Sheffield</a:Line>", strings.Repeat("<a:Line>"+strings.Repeat("é", 2000)+"</a:Line>", 200))))
	if invalid, ok := errors.AsType[*ispp.Invalid](err); !ok || len(invalid.Problems) != 10 || len(err.Error()) > 5000 {
		t.Errorf("got %.6000v", err)
	}
}

func envelope(request string) string {
	return `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Header/><s:Body>` +
		`<u:uploadRequest xmlns:u="http://dcsf.gov.uk/ISPP/Webservice/encodedTypes">` + request + `</u:uploadRequest></s:Body></s:Envelope>`
}

func TestARecordInAnEnvelopeIsTheSameRecord(t *testing.T) {
	var escaped strings.Builder
	if err := xml.EscapeText(&escaped, []byte(declaring("ISO-8859-1"))); err != nil {
		t.Fatal(err)
	}
	for _, doc := range []string{escaped.String(), "\n  <![CDATA[" + declaring("UTF-16") + "]]>\n"} {
		request, err := ispp.ParseUploadRequest([]byte(envelope("<doc>" + doc + "</doc><authoritative>1</authoritative><owner> ofsted </owner>")))
		if err != nil || !request.Authoritative || request.Owner != "ofsted" {
			t.Fatalf("got %+v, %v", request, err)
		}
		if got, err := ispp.ParseText(request.Doc); err != nil || got.Checksum() != parse(t, creche).Checksum() {
			t.Errorf("got another record, or %v", err)
		}
	}
}

func TestBadEnvelopesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		creche:                                "expected a SOAP 1.1 Envelope",
		envelope(""):                          "expected doc",
		envelope("<doc/><doc/>"):              "once each",
		envelope("<doc>" + creche + "</doc>"): "escape the record",
		envelope("<doc/><authoritative>yes</authoritative>"):                                                    "expected true, false",
		strings.ReplaceAll(envelope("<doc/>"), "uploadRequest", "deleteRequest"):                                "one uploadRequest",
		strings.Replace(envelope("<doc/>"), "<s:Header/>", `<s:Header><h s:mustUnderstand="1"/></s:Header>`, 1): "mustUnderstand",
		"<!DOCTYPE a>" + envelope("<doc/>"):                                                                     "DOCTYPE_FORBIDDEN",
		envelope(strings.Repeat(" ", ispp.MaxEnvelopeBytes)):                                                    "TOO_LARGE",
	} {
		if _, err := ispp.ParseUploadRequest([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// FuzzParse requires a refusal, or a record whose canonical and public forms read back unchanged.
func FuzzParse(f *testing.F) {
	for _, text := range sameRecord {
		f.Add([]byte(text))
	}
	for _, c := range refusals {
		f.Add([]byte(c.text[:min(len(c.text), 2000)]))
	}
	f.Add([]byte(edited("true", "0", "Sample Childcare", "at 12 Acacia Ave, S2 4AN")))
	f.Add(sample.New(1, nil).FSD(1).XML())
	f.Add(sample.New(1, nil).Withheld(1).XML())
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, err := ispp.Parse(data)
		if err != nil {
			if invalid, ok := errors.AsType[*ispp.Invalid](err); !ok || invalid.Code() == "" {
				t.Fatalf("got %#v, want problems", err)
			}
			return
		}
		for _, form := range []*ispp.Document{doc, doc.Public()} {
			form.Summary()
			if again := parse(t, string(form.XML())); !bytes.Equal(again.XML(), form.XML()) {
				t.Fatalf("%s\nwas read back as\n%s", form.XML(), again.XML())
			}
		}
	})
}

// BenchmarkUpload is all that this package does for one upload.
func BenchmarkUpload(b *testing.B) {
	g := sample.New(1, nil)
	for name, record := range map[string]*ispp.Document{"ECD": g.ECD(1), "FSD": g.FSD(1), "withheld": g.Withheld(1)} {
		b.Run(fmt.Sprintf("%s of %d bytes", name, len(record.XML())), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				doc, err := ispp.Parse(record.XML())
				if err != nil {
					b.Fatal(err)
				}
				doc.Checksum()
				doc.Public().Summary()
			}
		})
	}
}
