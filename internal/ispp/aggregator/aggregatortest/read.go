package aggregatortest

import "strings"

// SearchPath is that of SRU in the original shape.
const SearchPath = "/sru/xml/default"

// Result is a reply from SearchPath: hits, or else a diagnostic.
type Result struct {
	Total  int   `xml:"numberOfRecords"`
	Next   int   `xml:"nextRecordPosition"`
	Hits   []Hit `xml:"records>record>doc"`
	Facets []struct {
		Name   string `xml:"name,attr"`
		Counts []struct {
			Value string `xml:"name,attr"`
			Hits  int    `xml:",chardata"`
		} `xml:"int"`
	} `xml:"extraResponseData>lst>lst>lst"`
	Alternatives []struct {
		Title string `xml:"title,attr"`
	} `xml:"extraResponseData>alternatives>alternative"`
	Centre []struct {
		Value string `xml:"value,attr"`
	} `xml:"extraResponseData>extraProp"`

	Diagnostic string `xml:"uri"`
	Details    string `xml:"details"`
}

// Hit is a Solr-style doc.
type Hit struct {
	Fields []struct {
		Name   string   `xml:"name,attr"`
		Text   string   `xml:",chardata"`
		Values []string `xml:"str"`
	} `xml:",any"`
}

// Field returns a field's value, or its values with commas between them.
func (h Hit) Field(name string) string {
	for _, f := range h.Fields {
		if f.Name == name {
			return f.Text + strings.Join(f.Values, ",")
		}
	}
	return ""
}

// Each returns a field of each hit.
func (r Result) Each(name string) []string {
	values := []string{}
	for _, hit := range r.Hits {
		values = append(values, hit.Field(name))
	}
	return values
}

// Facet returns the counts of one.
func (r Result) Facet(name string) map[string]int {
	counts := map[string]int{}
	for _, facet := range r.Facets {
		for _, count := range facet.Counts {
			if facet.Name == name {
				counts[count.Value] = count.Hits
			}
		}
	}
	return counts
}

// AllFacets are the parameters with which the original templates ask for every facet.
var AllFacets = []string{"x-kint-facet", "true", "x-kint-facet.mincount", "1",
	"x-kint-facet.field", "dc.subject", "x-kint-facet.field", "flags", "x-kint-facet.field", "immediate_vacancies_s",
	"x-kint-facet.field", "mode_of_access_s", "x-kint-facet.field", "language_spoken_s", "x-kint-facet.field", "referral_criteria_s"}

// Searching returns the parameters of a search.
func Searching(query string, more ...string) []string {
	return append([]string{"operation", "searchRetrieve", "version", "1.2", "query", query}, more...)
}

// Search asks in the original shape.
func (c Client) Search(query string, parameters ...string) Result {
	c.T.Helper()
	return Decode[Result](c.T, c.Get(SearchPath, Searching(query, parameters...)...))
}

// Header is an OAI-PMH record's.
type Header struct {
	Status     string   `xml:"status,attr"`
	Identifier string   `xml:"identifier"`
	Datestamp  string   `xml:"datestamp"`
	Sets       []string `xml:"setSpec"`
}

// Harvested is an OAI-PMH record.
type Harvested struct {
	Header   Header `xml:"header"`
	Metadata struct {
		XML string `xml:",innerxml"`
	} `xml:"metadata"`
}

// Harvest is one or more replies to ListRecords.
type Harvest struct {
	// Date is the responseDate of the last.
	Date  string `xml:"responseDate"`
	Error struct {
		Code string `xml:"code,attr"`
	} `xml:"error"`
	Records []Harvested `xml:"ListRecords>record"`
	Token   string      `xml:"ListRecords>resumptionToken"`
}

// Harvest lists records to the end, following resumption tokens.
func (c Client) Harvest(prefix string, parameters ...string) Harvest {
	c.T.Helper()
	parameters = append([]string{"verb", "ListRecords", "metadataPrefix", prefix}, parameters...)
	for records := []Harvested(nil); ; {
		page := Decode[Harvest](c.T, c.Get("/dpp/oai", parameters...))
		if records = append(records, page.Records...); page.Token == "" {
			page.Records = records
			return page
		}
		parameters = []string{"verb", "ListRecords", "resumptionToken", page.Token}
	}
}
