package cql_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/ispp/cql"
)

// In the wanted text, $ stands for "cql.serverchoice =".
var accepted = []struct{ query, want string }{
	{`nursery`, `$ "nursery"`},
	{` "little tots" `, `$ "little tots"`},
	{`""`, `$ ""`},
	{`crèche`, `$ "crèche"`},
	{`a OR b and c`, `$ "a" or $ "b" and $ "c"`},
	{`a or (b and c)`, `$ "a" or ($ "b" and $ "c")`},
	{`((a)) not b`, `$ "a" not $ "b"`},
	{`and and and`, `$ "and" and $ "and"`},
	{`title = or`, `title = "or"`},
	{`DC.Title ANY "a b"`, `dc.title any "a b"`},
	{`title cql.adj "a b"`, `title adj "a b"`},
	{`title exact a and title scr b`, `title == "a" and title = "b"`},
	{`srw.serverChoice=a`, `$ "a"`},
	{`a<1 and b>=2 and c<>3 and d==4 and e<=-1`, `a < "1" and b >= "2" and c <> "3" and d == "4" and e <= "-1"`},
	{`title =/cql.Stem/locale=en a`, `title =/stem/locale="en" "a"`},
	{`a prox/unit=word/distance>2 b`, `$ "a" prox/unit="word"/distance>"2" $ "b"`},
	{`"say \"and\" \\"`, `$ "say \"and\" \\"`},
	{`a sortBy dc.title/sort.Descending modified`, `$ "a" sortBy dc.title/descending modified`},
	{`> x = "info:srw/cql-context-set/1/dc-v1.1" X.title = a sortby x.title`, `dc.title = "a" sortBy dc.title`},
	{`> "info:srw/cql-context-set/1/dc-v1.1" title = a`, `dc.title = "a"`},
	{`(> dc = "urn:other" dc.title = a) or dc.title = b`, `(> dc = "urn:other" dc.title = "a") or dc.title = "b"`},

	// The shapes that ISPP's web templates send.
	{`("swimming" or "lessons") and Subject=("001-8") and Location="S2 4AN" NOT Authority="NFSDPortal"`,
		`$ "swimming" or $ "lessons" and subject = "001-8" and location = "S2 4AN" not authority = "NFSDPortal"`},
	{`* and Location="Sheffield"`, `$ "*" and location = "Sheffield"`},
	{`Flags=(WheelChairAccess AND SpecialNeeds) and Vacancies=true and (AgeRangeMin>24 or AgeRangeMax>24)`,
		`flags = "WheelChairAccess" and flags = "SpecialNeeds" and vacancies = "true" and (agerangemin > "24" or agerangemax > "24")`},
	{`dc.title=(dc.title adj ("little tots") or "nursery")`, `dc.title adj "little tots" or dc.title = "nursery"`},
	{`* and geostr="53.4,-1.5`, `$ "*" and geostr = "53.4,-1.5"`},
	{`(geostr="53.4,-1.5) NOT Authority="NFSDPortal"`, `geostr = "53.4,-1.5" not authority = "NFSDPortal"`},
	{`geostr="53.4,-1.5 NOT Authority="NFSDPortal"`, `geostr = "53.4,-1.5" not authority = "NFSDPortal"`},
	{`geostr="53.4,-1.5" NOT Authority="NFSDPortal"`, `geostr = "53.4,-1.5" not authority = "NFSDPortal"`},
}

func TestAccepted(t *testing.T) {
	for _, c := range accepted {
		q, err := cql.Parse(c.query)
		if want := strings.ReplaceAll(c.want, "$", "cql.serverchoice ="); err != nil || q.String() != want {
			t.Errorf("%s\n got %v, %v\nwant %s", c.query, q, err, want)
		}
	}
}

func TestOperatorsGroupFromTheLeft(t *testing.T) {
	bare := func(term cql.Term) cql.Node {
		return &cql.Clause{Index: cql.ServerChoice, Relation: cql.Relation{Name: "="}, Term: term}
	}
	want := &cql.Boolean{Op: cql.And, Left: &cql.Boolean{Op: cql.Or, Left: bare("a"), Right: bare("b")}, Right: bare("c")}
	if q, err := cql.Parse("a or b and c"); err != nil || !reflect.DeepEqual(q.Root, want) {
		t.Errorf("got %v, %v", q, err)
	}
}

var refused = []struct {
	query  string
	number int
	says   string
}{
	{``, 10, "expected a search term, but the query ends"},
	{`swimming lessons`, 10, "put a phrase in quotes"},
	{`é and`, 10, "at character 6"},
	{`title =`, 10, "expected a search term"},
	{`title = a b`, 10, `found "b"`},
	{`()`, 10, `found ")"`},
	{`a =/ = b`, 10, "expected a modifier"},
	{`a sortBy`, 10, "an index to sort by"},
	{`(a sortBy b)`, 10, "closing bracket"},
	{`> dc =`, 10, "a context set"},
	{`a\`, 10, "backslash"},
	{"a\x00", 10, "control characters"},
	{"a\xff", 10, "UTF-8"},
	{`(a`, 13, "never closed"},
	{`a)`, 13, "closes nothing"},
	{`title="a`, 14, "at character 7"},
	{`location="53.4,-1.5`, 14, "never closed"},
	{strings.Repeat("a", cql.MaxLength+1), 12, "4096 bytes"},
	{nested(cql.MaxDepth + 1), 13, "16 deep"},
	{"a" + strings.Repeat(" or a", cql.MaxClauses), 38, "63 boolean"},
	{"a sortBy" + strings.Repeat(" a", cql.MaxSortKeys+1), 84, "8 sort keys"},
}

func nested(depth int) string { return strings.Repeat("(", depth) + "a" + strings.Repeat(")", depth) }

func TestRefused(t *testing.T) {
	for _, c := range refused {
		_, err := cql.Parse(c.query)
		if d, ok := errors.AsType[*cql.Diagnostic](err); !ok || d.Number != c.number || !strings.Contains(d.Message, c.says) {
			t.Errorf("%.40s: got %#v, want diagnostic %d saying %q", c.query, err, c.number, c.says)
		}
	}
}

func TestAQueryAtTheLimitsIsAccepted(t *testing.T) {
	for _, query := range []string{strings.Repeat("a", cql.MaxLength), nested(cql.MaxDepth), "a" + strings.Repeat(" or a", cql.MaxClauses-1)} {
		if _, err := cql.Parse(query); err != nil {
			t.Errorf("%.40s: %v", query, err)
		}
	}
}

func TestMasks(t *testing.T) {
	type reading struct {
		text, stem         string
		masked, everything bool
		words              int
	}
	for term, want := range map[cql.Term]reading{
		`day care`: {text: "day care", words: 2},
		`*`:        {text: "*", masked: true, everything: true, words: 1},
		`nurs*`:    {text: "nurs*", stem: "nurs", masked: true, words: 1},
		`nurs\*`:   {text: "nurs*", words: 1},
		`a\\*`:     {text: `a\*`, stem: `a\`, masked: true, words: 1},
		`^n?r*`:    {text: "^n?r*", masked: true, words: 1},
		`5%_\"`:    {text: `5%_"`, words: 1},
	} {
		stem, _ := term.Stem()
		if got := (reading{term.Text(), stem, term.Masked(), term.Everything(), len(term.Words())}); got != want {
			t.Errorf("%s: got %+v, want %+v", term, got, want)
		}
	}
}

// FuzzParse requires a diagnostic, or a tree that is the same when written out and read again.
func FuzzParse(f *testing.F) {
	for _, c := range accepted {
		f.Add(c.query)
	}
	for _, c := range refused {
		f.Add(c.query[:min(len(c.query), 100)])
	}
	f.Fuzz(func(t *testing.T, query string) {
		q, err := cql.Parse(query)
		if err != nil {
			if d, ok := errors.AsType[*cql.Diagnostic](err); !ok || d.Message == "" {
				t.Fatalf("got %#v, want a diagnostic", err)
			}
			return
		}
		again, err := cql.Parse(q.String())
		if d, ok := errors.AsType[*cql.Diagnostic](err); ok && (d.Number == cql.TooManyCharacters || strings.Contains(d.Message, "nested")) {
			return // written in full, it is over a limit
		}
		if err != nil || !reflect.DeepEqual(again.Root, q.Root) || len(again.Sort) != len(q.Sort) {
			t.Fatalf("%q was written as %q and read as %v, %v", query, q, again, err)
		}
	})
}
