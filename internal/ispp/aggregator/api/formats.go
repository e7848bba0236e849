package api

import (
	"net/http"
	"strings"

	"github.com/lodge/lodge/internal/ispp"
)

// format is a metadata format of OAI-PMH.
type format struct {
	prefix, namespace string
	// kind and root are empty for Dublin Core, which any record can be given as.
	kind ispp.Kind
	root string
}

var formats = []format{
	{"oai_dc", oaiNamespace + "oai_dc/", "", ""},
	{"ecd", ispp.ECD.Namespace(), ispp.ECD, "ProviderDescription"},
	{"fsd", ispp.FSD.Namespace(), ispp.FSD, "ServiceDescription"},
}

// findFormat returns nil if there is none.
func findFormat(prefix string) *format {
	for i := range formats {
		if formats[i].prefix == prefix {
			return &formats[i]
		}
	}
	return nil
}

func (f *format) holds(kind ispp.Kind) bool { return f.kind == "" || f.kind == kind }

func (f *format) schemaURL(baseURL string) string {
	if f.kind == "" {
		return oaiNamespace + "oai_dc.xsd"
	}
	return baseURL + "/dpp/schemas/" + f.prefix + ".xsd"
}

// describeFormat serves a schema that declares only a record's root. OAI-PMH demands an address for
// one, and the originals' host is gone.
func (s *server) describeFormat(w http.ResponseWriter, r *http.Request) {
	f := findFormat(strings.TrimSuffix(r.PathValue("prefix"), ".xsd"))
	if f == nil || f.kind == "" {
		sendProblem(w, http.StatusNotFound, "schemas", "The schemas are ecd.xsd and fsd.xsd.")
		return
	}
	x := newXML()
	x.open("xs:schema", "xmlns:xs", schemaNamespace, "targetNamespace", f.namespace)
	x.open("xs:element", "name", f.root)
	x.open("xs:annotation")
	x.leaf("xs:documentation", "An ISPP "+string(f.kind)+" record. Its content was checked on upload, and is not described here.")
	x.send(w, http.StatusOK)
}
