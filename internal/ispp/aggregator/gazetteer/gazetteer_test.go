package gazetteer_test

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
	"github.com/lodge/lodge/internal/testenv"
)

const metresInAMile = 1609.344

func TestTheOrdnanceSurveysWorkedExample(t *testing.T) {
	got, _ := gazetteer.FromGrid(651409.903, 313177.270)
	if math.Abs(got.Lat-52.657979) > 2e-6 || math.Abs(got.Lon-1.716052) > 2e-6 {
		t.Errorf("got %v", got)
	}
}

func TestGridReferencesAcrossBritain(t *testing.T) {
	content, err := os.ReadFile(testenv.Shared(t, "ispp/gazetteer/sectors.csv"))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
	if err != nil || len(rows) < 10_000 {
		t.Fatal(len(rows), err)
	}
	for _, row := range rows[1:] {
		var n [4]float64
		for i := range n {
			n[i], _ = strconv.ParseFloat(row[i+1], 64) // a failure shows as a wrong position
		}
		if got, _ := gazetteer.FromGrid(n[0], n[1]); got.Miles(gazetteer.Point{Lat: n[2], Lon: n[3]})*metresInAMile > 2 {
			t.Fatalf("%v gives %v", row, got)
		}
	}
}

func TestParseCode(t *testing.T) {
	for text, want := range map[string]string{
		"s24an": "S2 4AN postcode", " S2\u00a0 4AN ": "S2 4AN postcode", "DN156TA": "DN15 6TA postcode", "ec1a1bb": "EC1A 1BB postcode",
		"S2 4": "S2 4 sector", "S24": "S24 outcode", "sw1a": "SW1A outcode", "Sheffield": " ", "S2 4A": " ", "": " ",
	} {
		if code, accuracy := gazetteer.ParseCode(text); code+" "+string(accuracy) != want {
			t.Errorf("%q gives %q %q", text, code, accuracy)
		}
	}
}

func zipped(t *testing.T, namesAndContents ...string) string {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for i := 0; i < len(namesAndContents); i += 2 {
		member, err := archive.Create(namesAndContents[i])
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(member, namesAndContents[i+1])
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return buffer.String()
}

func TestFiles(t *testing.T) {
	// The rows are invented, in the publishers' layouts.
	const codePoint = `"NR9 9ZZ",10,651410,313177,"E1","","","","",""` + "\r\n" + `"NR9 9ZY",90,0,0,"E1","","","","",""` + "\r\n"
	const ons = "pcd7,pcds,doterm,gridind,lat,long\nS1  1AA,S1 1AA,200101,1,53.38,-1.46\nS1  1AB,S1 1AB,,9,99.999999,0.000000\nBT1 1AA,BT1 1AA,,1,54.6,-5.9\nGIR 0AA,GIR 0AA,,1,53.4,-3\n"
	for _, c := range []struct{ name, content, want string }{
		{"nr.csv", codePoint, "NR9 9ZZ 52.658 1.716; left out 1 0"},
		{"saved.csv", "\ufeff" + codePoint + "\r\n,,,,,,,,,\r\n", "NR9 9ZZ 52.658 1.716; left out 1 0"},
		{"codepo.zip", zipped(t, "Doc/licence.txt", "Words", "Doc/headers.csv", "PC,PQ\nPostcode,Quality\n", "Data/CSV/nr.csv", codePoint), "NR9 9ZZ 52.658 1.716; left out 1 0"},
		{"onspd.csv", ons, "S1 1AA 53.380 -1.460; left out 2 1"},
		{"onspd.zip", zipped(t, "Data/all.csv", ons, "Data/multi_csv/s.csv", ons), "S1 1AA 53.380 -1.460; left out 2 1"},
		{"own.csv", "Our sectors\nSector;Latitude;Longitude\ns1 1;53.38;-1.46\nS1 2;;\n", "S1 1 53.380 -1.460; left out 1 0"},
		{"grid.csv", "outcode,easting,northing,town\nnr9,651410,313177,Caister\n", "NR9 52.658 1.716; NR9 Caister; left out 0 0"},

		{"swapped.csv", "postcode,lat,lon\nS1 1AA,-1.46,53.38\n", "swapped.csv line 2 has latitude -1.46 and longitude 53.38, which is outside the UK"},
		{"comma.csv", "postcode;lat;lon\nS1 1AA;53,38;-1,46\n", `line 2 has the latitude "53,38", which is not a plain number`},
		{"town.csv", "postcode,lat,lon\nLeeds,53.8,-1.5\n", `line 2 has "Leeds", which is not a postcode`},
		{"short.csv", codePoint + `"NR9 9ZX",10,6514`, "line 3: wrong number of fields"},
		{"far.csv", strings.Replace(codePoint, "651410", "6514100", 1), "far.csv line 1 has the grid reference 6514100, 313177, which is off the National Grid"},
		{"excel.csv", strings.ReplaceAll(codePoint, ",", ";"), "is not Code-Point Open's ten columns"},
		{"schools.csv", "urn,name,postcode\n1,A,S1 1AA\n", "lacks the columns of a gazetteer"},
		{"header.csv", "postcode,lat,lon\n", "has no rows"},
		{"other.zip", zipped(t, "a.csv", "a,b\n"), "is neither Code-Point Open nor an ONS postcode directory"},
		{"cut.csv.gz", "not gzip at all", "cannot be unpacked"},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		if err := os.WriteFile(path, []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		var reader gazetteer.Reader
		got := ""
		for entry, err := range reader.Read(t.Context(), path) {
			if err != nil {
				got += err.Error()
			} else if entry.IsPlace() {
				got += entry.Code + " " + entry.Town + "; "
			} else {
				got += fmt.Sprintf("%s %.3f %.3f; ", entry.Code, entry.Lat, entry.Lon)
			}
		}
		got += fmt.Sprint("left out ", reader.Unpositioned, reader.Unlicensed)
		if isError := !strings.Contains(c.want, "left out"); isError && !strings.Contains(got, c.want) || !isError && got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestPlacesAnswerToWhatPeopleCallThem(t *testing.T) {
	at := func(lat float64, town, region string) gazetteer.Entry {
		return gazetteer.Entry{Point: gazetteer.Point{Lat: lat}, Town: town, Region: region, Country: "ENG"}
	}
	places := gazetteer.NewPlaces([]gazetteer.Entry{
		at(51.5, "Poplar", "Greater London"), at(51.6, "St. John's Wood", "Greater London"), at(51.51, "", "City of London"),
		at(51.4, "Bristol", "City of Bristol"), at(53, "Norton", "Sheffield"), at(54, "Norton", "North Yorkshire"),
		at(55, "", "Newcastle Upon Tyne"), at(55, "Byker", "Newcastle Upon Tyne"), at(52, "Newcastle-under-Lyme", "Staffordshire"),
	})
	for name, want := range map[string]string{
		"london": "Greater London", "Bristol": "Bristol", "st johns wood, London": "St. John's Wood", "NORTON": "Norton Norton",
		"Norton, Sheffield": "Norton", "Norton, Kent": "", " , ": "",
		"newcastle": "Newcastle Upon Tyne Newcastle-under-Lyme", "Byker, Newcastle": "Byker",
	} {
		var got []string
		for _, place := range places.Find(name) {
			got = append(got, strings.Split(place.Title, ",")[0])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q finds %q, want %q", name, got, want)
		}
	}
}
