// Package sample generates ISPP records for tests, demonstrations and benchmarks.
// Every setting, service and person in them is invented, and each record says so.
package sample

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/ispp"
)

// Notice is the copyright line of every generated record.
const Notice = "Generated sample record. The people and premises in it are invented."

// Place is somewhere to put a record.
type Place struct {
	Postcode string // in capitals, with one space
	Town     string // an invented one is used if this is empty
}

// Generator makes records. Record n depends only on n, the seed and the places,
// so goroutines may share a generator.
type Generator struct {
	seed   uint64
	places []Place
}

// New returns a generator that scatters records over places, or over invented
// postcodes if there are none. A malformed postcode makes the generator panic.
func New(seed uint64, places []Place) *Generator { return &Generator{seed, places} }

// Document returns record n of a mixed directory: three in five are childcare,
// and about one in eight withholds its address.
func (g *Generator) Document(n int) *ispp.Document {
	switch n % 16 {
	case 5, 13:
		return g.Withheld(n)
	case 1, 3, 6, 9, 11, 14:
		return g.FSD(n)
	}
	return g.ECD(n)
}

// ECD returns a childcare record whose address may be shown.
func (g *Generator) ECD(n int) *ispp.Document {
	d := g.draft(ispp.ECD, "ECD", n)
	d.childcare(pick(d, settings), true)
	return d.finish()
}

// Withheld returns a childminder's record that holds her address but withholds it.
func (g *Generator) Withheld(n int) *ispp.Document {
	d := g.draft(ispp.ECD, "CM", n)
	d.childcare(childminder, false)
	return d.finish()
}

// FSD returns a family-service record.
func (g *Generator) FSD(n int) *ispp.Document {
	d := g.draft(ispp.FSD, "FSD", n)
	d.service(pick(d, services))
	return d.finish()
}

// draft is a record in the making.
type draft struct {
	*ispp.Builder
	*rand.Rand
	n        int
	place    Place
	district string
	street   string // with its house number
}

func (g *Generator) draft(kind ispp.Kind, series string, n int) *draft {
	// The series keeps ECD(n), FSD(n) and Withheld(n) from sharing their details.
	d := &draft{Builder: ispp.NewBuilder(kind), Rand: rand.New(rand.NewPCG(g.seed, uint64(n)<<8|uint64(series[0]))), n: n}
	if len(g.places) > 0 {
		d.place = pick(d, g.places)
	} else {
		// No real postcode starts with Q.
		const letters = "ABDEFGHJLNPQRSTUWXYZ"
		letter := func() byte { return letters[d.IntN(len(letters))] }
		d.place.Postcode = fmt.Sprintf("Q%c%d %d%c%c", letter(), 1+d.IntN(60), d.IntN(10), letter(), letter())
	}
	if d.place.Town == "" {
		d.place.Town = d.placeName()
	}
	d.district = d.placeName()
	d.street = fmt.Sprintf("%d %s %s", 1+d.IntN(240), d.placeName(), pick(d, streetTypes))

	created := time.Date(2022, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(d.IntN(3*365*24*60)) * time.Minute)
	d.Set("DC.Identifier", fmt.Sprintf("SAMPLE-%s-%d-%d", series, g.seed, n))
	d.Set("DC.Creator", "Sample Family Information Service")
	d.Set("DC.Publisher", "Sample Family Information Service")
	d.Set("DC.Date.Created", created.Format(time.RFC3339))
	d.Set("DC.Date.Modified", created.AddDate(0, 0, d.IntN(500)).Format(time.RFC3339))
	d.Set("eGMS.Copyright", Notice)
	return d
}

func (d *draft) finish() *ispp.Document {
	doc, err := d.Build()
	if err != nil {
		panic(fmt.Sprintf("sample record %d: %v", d.n, err))
	}
	return doc
}

func pick[T any](d *draft, from []T) T { return from[d.IntN(len(from))] }

func (d *draft) chance(percent int) bool { return d.IntN(100) < percent }

func (d *draft) flag(path string, percent int) { d.Set(path, strconv.FormatBool(d.chance(percent))) }

func (d *draft) placeName() string { return pick(d, placeStarts) + pick(d, placeEnds) }

func (d *draft) person() string { return pick(d, forenames) + " " + d.placeName() }

// phone is from the ranges that Ofcom keeps for drama, so unrelated records share numbers.
func (d *draft) phone() string { return fmt.Sprintf("%s%03d", pick(d, dramaPrefixes), d.IntN(1000)) }

func (d *draft) term(path, list string, t ispp.Term) {
	d.Set(path, t.Name).Set(path+"/@Id", t.ID).Set(path+"/@ItemName", t.Name).Set(path+"/@ListName", list)
}

func (d *draft) describe(title string, a activity) {
	d.Set("DC.Title", title)
	first := d.IntN(len(remarks))
	second := (first + 1 + d.IntN(len(remarks)-1)) % len(remarks)
	d.Set("Description/DC.Description", fmt.Sprintf("%s in %s. %s %s", a.blurb, d.district, remarks[first], remarks[second]))
	d.Set("Description/DC.Description/@Format", "plain")
	for i, subject := range a.subjects {
		d.term(fmt.Sprintf("DC.Subject[%d]", i+1), "ISPP-001a-M", subject)
	}
	if d.chance(50) {
		d.Set("eGMS.Keyword", pick(d, Words))
	}
}

func (d *draft) address(path string) {
	if d.chance(15) {
		path += "/BS7666Address/"
		house, street, _ := strings.Cut(d.street, " ")
		d.Set(path+"PAON/StartRange/Number", house).Set(path+"StreetDescription", street)
		d.Set(path+"Locality", d.district).Set(path+"Town", d.town()).Set(path+"PostCode", d.place.Postcode)
		return
	}
	path += "/A_5LineAddress/"
	d.Set(path+"Line[1]", d.street).Set(path+"Line[2]", d.district).Set(path+"Line[3]", d.town())
	d.Set(path+"PostCode", d.place.Postcode)
}

// town fits a gazetteer's name to what an address allows.
func (d *draft) town() string {
	plain := strings.Map(func(r rune) rune {
		if r > '~' {
			return -1
		}
		return r
	}, d.place.Town)
	return plain[:min(len(plain), 30)]
}

func (d *draft) online(contact, title string) {
	slug := strings.ToLower(strings.NewReplacer(" ", "-", "'", "").Replace(title))
	if d.chance(70) {
		d.Set(contact+"/EmailAddress/EmailAddress", fmt.Sprintf("%s-%d@example.org", slug, d.n))
	}
	if d.chance(40) {
		d.Set(contact+"/WebsiteAddress", "https://example.org/"+slug)
	}
}

func (d *draft) provisions(path string) {
	d.flag(path+"/WheelchairAccess/@HasProvision", 55)
	d.flag(path+"/SpecialNeeds/@HasProvision", 35)
	d.flag(path+"/SpecialDiet/@HasProvision", 45)
}

func (d *draft) quality(path string) {
	d.term(path+"/QualityLevel/QualityStatus", "QualityAssurance-1.0", pick(d, qualityLevels))
}
