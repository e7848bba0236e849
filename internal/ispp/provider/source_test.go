package provider

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/sample"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/testenv"
)

func csvOf(rows ...[]string) string {
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll(rows) // a builder takes anything
	return text.String()
}

func TestValuesAsCouncilsWriteThem(t *testing.T) {
	for _, c := range []struct{ column, cell, want, fails string }{
		{"telephone", "(01632) 960-100", ">01632 960 100<", ""},
		{"telephone", "+44 (0)1632 960100 ext. 12", ">01632 960100</apd:TelNationalNumber><apd:TelExtensionNumber>12<", ""},
		{"telephone", "1632960100.0", ">01632960100<", ""},
		{"telephone", "800123456", ">0800123456<", ""},
		{"telephone", "1632960100", ">01632960100<", ""},
		{"telephone", "01632 960100 / 07700 900300", "", "not one UK telephone number"},
		{"postcode", "qa11aa", ">QA1 1AA<", ""},
		{"postcode", "qa1", "<PostcodeOutcode>QA1<", ""},
		{"postcode", "QA1 1", "", "not a postcode"},
		{"postcode", "QA16 4A", "", "not a postcode"},
		{"postcode", "QA1 1CC", "", "a postcode"},
		{"address_1", "Tŷ Café, St Brigid’s Church of England Primary School", ">Ty Cafe</apd:Line><apd:Line>St Brigid's Church of England</apd:Line><apd:Line>Primary School<", ""},
		{"address_1", "Flat 1,\r\n2 Oak Road", ">Flat 1, 2 Oak Road<", ""},
		{"address_1", strings.Repeat("Long Road ", 20), "", "shorten"},
		{"address_1", "улица", "", "unaccented"},
		{"town", "", "", "two lines"},
		{"description", "Café <b>\r\n" + strings.Repeat("x", 300), "Café &lt;b&gt;\nxxx", ""},
		{"website", "www.example.org", ">https://www.example.org<", ""},
		{"website", "javascript:alert(1)", "", "not one web address"},
		{"email", "a@example.org; b@example.org", "", "not one email"},
		{"provision_type", "childminder", ">false</ConsentVisibleAddress><SettingDetails><PostcodeOutcode>QA1</PostcodeOutcode></SettingDetails>", ""},
		{"consent", "maybe", "", "neither yes nor no"},
		{"subjects", "4149: Nurseries", `Id="4149" ItemName="Nurseries"`, ""},
		{"age_to", "60", "", "from 0 to 25"},
		{"name", "Redacted", "", "may not be named"},
		{"created", "", "", "required"},
	} {
		columns := []string{"sid", "name", "provision_type", "address_1", "town", "postcode", "created", "age_from", "age_to"}
		cells := []string{"A", "Acorns", "CCN", "1 Oak Road", "Marchford", "QA1 1AA", "01/09/2024", "0", "5"}
		if i := slices.Index(columns, c.column); i >= 0 {
			cells[i] = c.cell
		} else {
			columns, cells = append(columns, c.column), append(cells, c.cell)
		}
		r := must(read(t, "childcare: {file: c.csv}", "c.csv", csvOf(columns, cells))).Records[0]
		if c.fails == "" && !strings.Contains(r.Body, c.want) {
			t.Errorf("%s %q gave %v %s, want %s", c.column, c.cell, r.Problems, r.Body, c.want)
		}
		if p := r.Problems; c.fails != "" && (len(p) != 1 || r.Body != "" || !strings.HasPrefix(p[0].Message, "c.csv line 2: "+c.column) || !strings.Contains(p[0].Message, c.fails)) {
			t.Errorf("%s %q gave %v, want one error with its row, its column and %q", c.column, c.cell, p, c.fails)
		}
	}
}

const ofstedFile = `Generated childcare providers as at 31 March 2026,,,,,,,,,,,,,,
This worksheet contains one table.,,,,,,,,,,,,,,
Web link,Provider URN,Registration Date,Provider Type,Provider Subtype,Provider Status,Provider Early Years Register Flag,Provider Voluntary Childcare Register Flag,Provider Name,Provider Address Line 1,Provider Town,Provider Postcode,Local Authority,Places,Region
Link,ZA000001,05/03/2019,Childcare on non-domestic premises,Full day care,Active,Y,Y,Acorns Nursery,1 Oak Road,Marchford,QA1 1AA,Northshire,40,North
Link,ZA000002,25/03/2019,Childminder,NULL,Active,Y,N,REDACTED,REDACTED,REDACTED,REDACTED,Northshire,6,North
Link,ZA000003,25/03/2019,Childminder,NULL,Active,Y,N,REDACTED,REDACTED,REDACTED,REDACTED,Northshire,-,North
Link,ZA000004,25/03/2019,Childcare on non-domestic premises,,Suspended,Y,N,Closed Club,2 Elm Road,Marchford,QA1 1AB,Northshire,20,North
Link,ZA000005,25/03/2019,Childcare on non-domestic premises,,Active,Y,N,Another's,3 Ash Road,Southmere,QB1 1AB,Southshire,20,South
`

func TestAStreetAfterAHouseNameIsWithheld(t *testing.T) {
	for address, street := range map[string]string{"Rose Cottage Whitehill Lane": "Whitehill Lane", "Honeysuckle Cottage Lower Whitehill Lane": "Lower Whitehill Lane"} {
		rows := "sid,name,provision_type,address_1,town,postcode,created,description\nA,Ann,CMR," + address + ",Southmere,QB2 3DD,2024-09-01,On " + street + "\n"
		if r := must(read(t, "childcare: {file: c.csv}", "c.csv", rows)).Records[0]; r.Body == "" || strings.Contains(r.Body, "Whitehill") {
			t.Errorf("%s gave %v %s", address, r.Problems, r.Body)
		}
	}
}

func TestOfstedNeedsOnlyTheCouncilsName(t *testing.T) {
	source := "ofsted: {file: o.csv, local_authority: %s}, enhancements: {file: e.csv, columns: {hours: Open}}"
	files := []string{"o.csv", ofstedFile, "e.csv", "URN,Name,Postcode,Open\nza000001,,,8 to 6\nZA000002,Robin Example,qb2 3dd,\nZA000009,,,\n"}
	got := must(read(t, fmt.Sprintf(source, "northshire"), files...))
	if len(got.Records) != 2 || len(got.Notices) != 3 {
		t.Fatalf("got %+v, want two records, and notices of the redacted, the suspended and the unmatched", got)
	}
	for i, wants := range [][]string{
		{">ZA000001</DC.Identifier>", ">2019-03-05<", ">EYR</RegistrationType><RegistrationType>VCR<", ">8 to 6<", ">1 Oak Road<", ">true</FromOfsted>", ">true</Consent", ">Full day care<"},
		{">Robin Example<", ">false</Consent", "<PostcodeOutcode>QB2<", ">CMR<"},
	} {
		for _, want := range wants {
			if r := got.Records[i]; !strings.Contains(r.Body, want) || strings.Contains(r.Body, "REDACTED") {
				t.Errorf("%s lacks %s: %v %s", r.SID, want, r.Problems, r.Body)
			}
		}
	}
	if _, err := read(t, fmt.Sprintf(source, "Northshire County Council"), files...); err == nil || !strings.Contains(err.Error(), `nearest is "Northshire"`) {
		t.Errorf("a name that the file lacks gave %v", err)
	}
}

func TestATownAloneIsNotCutOutOfNames(t *testing.T) {
	r := must(read(t, "childcare: {file: c.csv}", "c.csv", "sid,name,provision_type,town,postcode,created\nA,Southmere Tots,CMR,Southmere,QB2,2024-09-01\n")).Records[0]
	if !strings.Contains(r.Body, ">Southmere Tots<") || !strings.Contains(r.Body, "<PostcodeOutcode>QB2<") {
		t.Errorf("got %v %s", r.Problems, r.Body)
	}
}

func TestAFolderOfDocuments(t *testing.T) {
	g := sample.New(1, nil)
	valid, invalid := g.ECD(1), g.FSD(2)
	got := must(read(t, "documents: records, services: {file: s.csv}", "records/a.XML", string(valid.XML()),
		"records/b/b.xml", strings.Replace(string(invalid.XML()), "<DC.Title>", "<Stray/><DC.Title>", 1), "records/c.xml", "<Prov", "records/.c.xml", "", "records/notes.txt", "",
		"records/d.xml", string(g.ECD(3).XML()), "s.csv", "sid,name,created\n"+g.ECD(3).Identifier()+",Same,2024-09-01\n"))
	var codes []string
	for _, r := range got.Records {
		for _, p := range r.Problems {
			codes = append(codes, r.SID+" "+string(p.Code))
		}
	}
	twice := g.ECD(3).Identifier() + " " + string(extract.CodeDuplicateKey)
	if want := []string{twice, invalid.Identifier() + " invalid", " invalid", twice}; !slices.Equal(codes, want) || len(got.Notices) != 1 || got.Records[1].Body != string(valid.XML()) {
		t.Errorf("got %q and %v, want %q and a notice", codes, got.Notices, want)
	}

	var edited record.Record
	describe(&edited, must(valid.Edit().Remove(setting+"TelephoneNumber").Set(details+"Country", "England").Build()))
	edited.Values["authoritative"] = no
	shown := differences(got.Records[1].Values, edited.Values)
	if len(shown) != 2 || shown[0].Field != "telephone" || shown[1] != (record.FieldChange{Field: details + "Country", To: "England"}) {
		t.Errorf("an edit is shown as %v", shown)
	}
	record.Override{Field: "consent", Value: no, Derived: yes}.Apply(&edited)
	if overrideDocument(&edited); !must(ispp.ParseText(edited.Body)).Withheld() {
		t.Error("overriding consent did not withhold the address")
	}
}

// Every field has a value in half of the rows, so each is placed both with and without each other.
func TestGeneratedDocumentsPassTheOriginalSchemas(t *testing.T) {
	values := map[string]string{
		"provision_type": "CCN", "postcode": "qa1 1aa", "telephone": "+44 1632 960100 x2", "email": "a@example.org", "website": "example.org/é",
		"urn": "ZA000001", "address_1": "Tŷ Gwyn, The Old Church of England Schoolhouse", "age_from": "2", "age_to": "11", "places": "40",
	}
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	for kind, schema := range map[ispp.Kind]string{ispp.ECD: "ProviderTypes-v1-1e.xsd", ispp.FSD: "ServiceTypes-v1-3c.xsd"} {
		layout := layoutOf(kind, sidColumn)
		rows := [][]string{layout.Columns()}
		for n := range 1500 {
			row := []string{fmt.Sprint(kind, n)}
			for _, column := range layout.Fields {
				value, given := values[column.Name]
				if !given {
					candidates := []string{"4149: Café & <tots>; 7: Two", "yes", "no", "2024-09-01"}
					candidates = slices.DeleteFunc(candidates, func(v string) bool { _, err := (*Return).Normalise(nil, Entity, column.Name, v); return err != nil })
					value = candidates[random.IntN(len(candidates))]
				}
				if column.Name != "name" && column.Name != "created" && random.IntN(2) == 0 {
					value = ""
				}
				row = append(row, value)
			}
			rows = append(rows, row)
		}
		source := map[ispp.Kind]string{ispp.ECD: "childcare: {file: t.csv}, ofsted: {file: o.csv, local_authority: Northshire}", ispp.FSD: "services: {file: t.csv}"}[kind]
		args := []string{"--noout", "--nonet", "--quiet", "--schema", testenv.Shared(t, "ispp/schemas/ispp/"+schema)}
		for _, r := range must(read(t, source, "t.csv", csvOf(rows...), "o.csv", ofstedFile)).Records {
			if i := slices.IndexFunc(r.Problems, func(p record.Problem) bool { return p.Code != record.CodeRequired }); i >= 0 {
				t.Fatalf("valid values gave %s", r.Problems[i].Message)
			}
			if !r.HasError() {
				args = append(args, r.SID+".xml")
				check(t, os.WriteFile(filepath.Join(dir, r.SID+".xml"), []byte(r.Body), 0o600))
			}
		}
		cmd := exec.CommandContext(t.Context(), testenv.Program(t, "xmllint"), args...)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil || len(args) < 400 {
			t.Errorf("%d %s documents: %v\n%.2000s", len(args)-5, kind, err, output)
		}
		t.Logf("%d %s documents", len(args)-5, kind)
	}
}

func TestAServiceCannotRefuseConsent(t *testing.T) {
	const rows = "sid,name,created,Consent\nF,Haven,2024-09-01,no\n"
	if _, err := read(t, "services: {file: s.csv}", "s.csv", rows); err == nil || !strings.Contains(err.Error(), "always shows") {
		t.Errorf("a consent column gave %v", err)
	}
	must(read(t, "services: {file: s.csv, ignore: [consent]}", "s.csv", rows))
}

func TestAQueryWithAMapping(t *testing.T) {
	source := fmt.Sprintf(`url: %q, childcare: {query: "select 7 as ref, 'Acorns' as name, 'N' as provision_type, false as consent, 'qa11aa' as postcode", `+
		`columns: {sid: ref}, codes: {provision_type: {N: CCN}}, defaults: {created: 2024-09-01}}`, testenv.Database(t))
	r := must(read(t, source)).Records[0]
	if r.SID != "7" || !strings.Contains(r.Body, ">CCN<") || !strings.Contains(r.Body, "<PostcodeOutcode>QA1<") {
		t.Errorf("got %+v", r)
	}
}
