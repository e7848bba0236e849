package api

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/lodge/lodge/internal/ispp/aggregator/query"
)

const explainNamespace = "http://explain.z3950.org/dtd/2.0/"

// explain writes the ZeeRex record that describes /sru.
func (s *server) explain(x *xmlWriter) {
	address, _ := url.Parse(s.URL) // the settings have checked it
	x.open("explain", "xmlns", explainNamespace)
	x.open("serverInfo", "protocol", "SRU", "version", "1.2", "transport", address.Scheme)
	x.leaf("host", address.Hostname())
	x.leaf("port", cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme]))
	x.leaf("database", "sru")
	x.close()

	x.open("databaseInfo")
	x.leaf("title", s.Name)
	x.leaf("description", "Childcare and family services, from local authorities.")
	x.leaf("contact", s.AdminEmail)
	x.leaf("restrictions", "A search needs the apikey parameter.")
	x.close()

	x.open("indexInfo")
	x.leaf("set", "", "name", "cql", "identifier", "info:srw/cql-context-set/1/cql-v1.2")
	x.leaf("set", "", "name", "dc", "identifier", "info:srw/cql-context-set/1/dc-v1.1")
	x.leaf("set", "", "name", "ispp", "identifier", "urn:lodge:ispp:indexes")
	for _, index := range query.Indexes {
		x.explainIndex(index)
	}
	for _, name := range query.SortNames {
		x.leaf("sortKeyword", name)
	}
	x.close()

	x.open("schemaInfo")
	for _, schema := range recordSchemas {
		x.open("schema", "name", schema.name, "identifier", schema.uri)
		x.leaf("title", schema.title)
		x.close()
	}
	x.close()

	x.open("configInfo")
	x.leaf("default", "ispp", "type", "contextSet")
	x.leaf("default", schemaHit.name, "type", "retrieveSchema")
	x.number("default", defaultRecords, "type", "numberOfRecords")
	x.number("default", defaultMiles, "type", "radius")
	x.number("setting", maxRecords, "type", "maximumRecords")
	for _, f := range facets {
		x.leaf("supports", f.name, "type", "x-kint-facet.field")
	}
	x.close()
	x.close()
}

func (x *xmlWriter) explainIndex(index query.Index) {
	set, name, prefixed := strings.Cut(index.Name, ".")
	if !prefixed {
		set, name = "ispp", index.Name
	}
	x.open("index", "search", "true", "scan", "false")
	x.leaf("title", index.Title)
	x.open("map")
	x.leaf("name", name, "set", set)
	x.close()
	x.open("configInfo")
	for _, relation := range index.Relations {
		x.leaf("supports", relation, "type", "relation")
	}
	x.close()
	x.close()
}
