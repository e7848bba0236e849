package api

import (
	"net/http"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator"
)

const (
	soapPath        = "/isppsoap/deposit"
	schemaNamespace = "http://www.w3.org/2001/XMLSchema"
)

func newEnvelope() *xmlWriter {
	x := newXML()
	x.open("soap:Envelope", "xmlns:soap", "http://schemas.xmlsoap.org/soap/envelope/")
	x.open("soap:Body")
	return x
}

func (s *server) uploadBySOAP(w http.ResponseWriter, r *http.Request) {
	upload := aggregator.Upload{Credentials: credentials(r)}
	envelope, err := s.readEnvelope(w, r, upload.Credentials)
	if err != nil {
		s.refusal(r, err).write(newEnvelope(), w)
		return
	}
	request, err := ispp.ParseUploadRequest(envelope)
	if err != nil {
		x := newEnvelope()
		x.open("soap:Fault")
		x.leaf("faultcode", "soap:Client")
		x.leaf("faultstring", err.Error())
		x.send(w, http.StatusInternalServerError)
		return
	}
	upload.Owner, upload.Authoritative = request.Owner, request.Authoritative
	upload.Document, err = ispp.ParseText(request.Doc)
	answer := s.submit(r, upload, err)
	// A SOAP client reads a response only from a 200.
	if answer.http != http.StatusUnauthorized {
		answer.http = http.StatusOK
	}
	answer.write(newEnvelope(), w)
}

func (s *server) readEnvelope(w http.ResponseWriter, r *http.Request, c aggregator.Credentials) ([]byte, error) {
	if err := s.aggregator.Authenticate(r.Context(), c); err != nil {
		return nil, err
	}
	if err := limit(w, r, ispp.MaxEnvelopeBytes); err != nil {
		return nil, err
	}
	return readAll(r, r.Body)
}

// describeSOAP serves the WSDL. Its names are the original service's, which generated clients were built on.
func (s *server) describeSOAP(w http.ResponseWriter, _ *http.Request) {
	const namespace = "http://dcsf.gov.uk/ISPP/Webservice"
	x := newXML()
	x.open("wsdl:definitions", "name", "ISPPDepositImplService", "targetNamespace", namespace,
		"xmlns:wsdl", "http://schemas.xmlsoap.org/wsdl/", "xmlns:soap", "http://schemas.xmlsoap.org/wsdl/soap/",
		"xmlns:xs", schemaNamespace, "xmlns:service", namespace, "xmlns:types", typesNamespace)
	x.WriteString(wsdlBody)
	x.open("wsdl:service", "name", "ISPPDepositImplService")
	x.open("wsdl:port", "name", "ISPPPortTypePort", "binding", "service:ISPPPortTypePortBinding")
	x.leaf("soap:address", "", "location", s.URL+soapPath)
	x.send(w, http.StatusOK)
}

const wsdlBody = `
  <wsdl:documentation>Submits one ECD or FSD record. Authenticate with HTTP Basic, as a source.</wsdl:documentation>
  <wsdl:types>
    <xs:schema targetNamespace="` + typesNamespace + `" elementFormDefault="unqualified">
      <xs:complexType name="uploadRequest_t">
        <xs:annotation><xs:documentation>doc is the record, as text. owner is the source it is sent for, if not the sender.</xs:documentation></xs:annotation>
        <xs:sequence>
          <xs:element type="xs:string" name="doc"/>
          <xs:element type="xs:boolean" name="authoritative" minOccurs="0"/>
          <xs:element type="xs:string" name="owner" minOccurs="0"/>
        </xs:sequence>
      </xs:complexType>
      <xs:complexType name="uploadResponse_t">
        <xs:annotation><xs:documentation>status is OK, DUPLICATE, VALIDATION_ERROR or SYSTEM_ERROR. addinfo is a code and a sentence. location is where to retrieve the record.</xs:documentation></xs:annotation>
        <xs:sequence>
          <xs:element type="xs:string" name="status"/>
          <xs:element type="xs:string" name="addinfo" minOccurs="0"/>
          <xs:element type="xs:string" name="location" minOccurs="0"/>
        </xs:sequence>
      </xs:complexType>
      <xs:element name="uploadRequest" type="types:uploadRequest_t"/>
      <xs:element name="uploadResponse" type="types:uploadResponse_t"/>
    </xs:schema>
  </wsdl:types>
  <wsdl:message name="upload"><wsdl:part name="doc" element="types:uploadRequest"/></wsdl:message>
  <wsdl:message name="uploadResponse"><wsdl:part name="result" element="types:uploadResponse"/></wsdl:message>
  <wsdl:portType name="ISPPPortType">
    <wsdl:operation name="upload"><wsdl:input message="service:upload"/><wsdl:output message="service:uploadResponse"/></wsdl:operation>
  </wsdl:portType>
  <wsdl:binding name="ISPPPortTypePortBinding" type="service:ISPPPortType">
    <soap:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>
    <wsdl:operation name="upload">
      <soap:operation soapAction=""/>
      <wsdl:input><soap:body use="literal"/></wsdl:input>
      <wsdl:output><soap:body use="literal"/></wsdl:output>
    </wsdl:operation>
  </wsdl:binding>
  `
