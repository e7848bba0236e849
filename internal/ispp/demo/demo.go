// Package demo sets the stage for `lodge ispp demo`: a scratch directory with two councils in it.
// One keeps documents and the other a table, and both list a nursery that stands on their border.
package demo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/sample"
)

// The councils' codes, and what a parent would search for to find the nursery.
const (
	Northshire, Southshire = "Northshire_County_Council", "Southshire_County_Council"
	Nursery                = "Heron Bridge Nursery"
	Query                  = "heron bridge"
)

// Generated is how many other records Northshire has.
const Generated = 30

const southshireTable = `sid,name,provision_type,address_1,town,postcode,telephone,hours,costs,vacancies,authoritative,created,description
S1,` + Nursery + `,CCN,1 Heron Bridge Road,Marchford,qa11aa,(01632) 960 100,Weekdays 07:30 to 18:00,£6.50 an hour,yes,yes,01/09/2024,` + sample.Notice + `
S2,Café Tots Playgroup,CCN,"St Brigid’s Hall, 14 Orchard Lane",Southmere,qb2 2bb,+44 1632 960200,Mornings in term,£4 a session,no,,01/09/2024,` + sample.Notice + `
S3,Robin Example,CMR,7 Quarry Close,Southmere,QB2 3DD,07700 900300,Weekdays 08:00 to 17:00,£5 an hour,yes,,01/09/2024,` + sample.Notice + `
`

// Stage is the scratch directory. The councils and the aggregator share one embedded stack in it.
type Stage struct{ Dir string }

// Set writes the councils' records, and settings for the aggregator.
func Set() (*Stage, error) {
	dir, err := os.MkdirTemp("", "lodge-ispp-demo-")
	if err != nil {
		return nil, err
	}
	s := &Stage{dir}
	if err := s.writeRecords(); err != nil {
		return nil, errors.Join(err, s.Strike())
	}
	return s, nil
}

func (s *Stage) writeRecords() error {
	if err := os.Mkdir(filepath.Join(s.Dir, "records"), 0o700); err != nil {
		return err
	}
	generator := sample.New(1, nil)
	const setting = "ProviderDetails/SettingDetails"
	const address = setting + "/PostalAddress/A_5LineAddress/"
	nursery, err := generator.ECD(Generated).Edit().Set("DC.Title", Nursery).Set("ProviderDetails/ProviderName", Nursery).
		Set("ProviderDetails/ChildcareType", "Day nursery").Set("Description/DC.Description", sample.Notice).Remove(setting).
		Set(address+"Line[1]", "1 Heron Bridge Road").Set(address+"Line[2]", "Marchford").Set(address+"PostCode", "QA1 1AA").
		Set(setting+"/TelephoneNumber/TelNationalNumber", "01632 960100").Build()
	if err != nil {
		return err
	}
	documents := []*ispp.Document{nursery}
	for n := range Generated {
		documents = append(documents, generator.Document(n))
	}
	for _, document := range documents {
		err = errors.Join(err, s.write("records/"+document.Identifier()+".xml", string(document.XML())))
	}
	return errors.Join(err, s.write("childcare.csv", southshireTable), s.write("aggregator.yaml", "aggregator: {listen: \"127.0.0.1:0\"}\n"))
}

// ConfigFile is the settings of a council, or of "aggregator".
func (s *Stage) ConfigFile(name string) string { return filepath.Join(s.Dir, name+".yaml") }

// Enrol writes a council's settings and password.
func (s *Stage) Enrol(council, url, password string) error {
	protocol, source := "rest", "documents: records/"
	if council == Southshire {
		protocol, source = "soap", "childcare: {file: childcare.csv}"
	}
	return errors.Join(s.write(council+".password", password), s.write(council+".yaml",
		fmt.Sprintf("ispp:\n  url: %s\n  protocol: %s\n  username: %s\n  password_file: %[3]s.password\n  source: {%s}\n", url, protocol, council, source)))
}

func (s *Stage) write(name, content string) error {
	return os.WriteFile(filepath.Join(s.Dir, name), []byte(content), 0o600)
}

// Strike removes the directory.
func (s *Stage) Strike() error { return os.RemoveAll(s.Dir) }
