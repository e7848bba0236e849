package gazetteer

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lodge/lodge/internal/source"
)

// A layout reads one row of a publisher's file. It reports false for a postcode that has no position.
type layout func(cells []string) (Entry, bool, error)

const (
	codePointColumns = 10
	// The publishers' marks of a postcode with no position.
	codePointNoPosition = "90"
	onsNoLatitude       = 99
	longestFirstLine    = 64 << 10
)

var startsWithPostcode = regexp.MustCompile(`^"?[A-Z]{1,2}[0-9][0-9A-Z]? *[0-9][A-Z]{2}\b`)

// published streams a file of Code-Point Open or of an ONS directory, which can be a gigabyte.
func (r *Reader) published(name string, file io.Reader) error {
	text := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), longestFirstLine)
	// A failed read fails again below, or in the reader of tables.
	start, _ := text.Peek(longestFirstLine)
	line, _, _ := bytes.Cut(bytes.TrimSpace(start), []byte("\n"))
	first, _ := csv.NewReader(bytes.NewReader(line)).Read() // a line that is not CSV fits no layout
	read, hasHeader := layoutOf(first)
	if read == nil && startsWithPostcode.Match(line) {
		return fmt.Errorf("%s has no header, and is not Code-Point Open's ten columns with commas between them: import it as it was published, or add a header such as postcode,easting,northing", name)
	} else if read == nil {
		return errOtherFormat
	}

	rows := csv.NewReader(text)
	rows.ReuseRecord, rows.TrimLeadingSpace = true, true
	for ; ; hasHeader = false {
		cells, err := rows.Read()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, csv.ErrFieldCount) && strings.TrimSpace(strings.Join(cells, "")) == "":
			continue
		case err != nil:
			return fmt.Errorf("%s cannot be read (%w): import the file as it was published", name, err)
		case hasHeader || strings.TrimSpace(cells[0]) == "" && strings.TrimSpace(strings.Join(cells, "")) == "":
			continue
		}
		entry, positioned, err := read(cells)
		if err != nil {
			number, _ := rows.FieldPos(0)
			return fmt.Errorf("%s line %d %w: import the file as it was published", name, number, err)
		}
		if !positioned {
			r.Unpositioned++
		} else if err := r.add(entry); err != nil {
			return err
		}
	}
}

func layoutOf(first []string) (read layout, hasHeader bool) {
	if len(first) == codePointColumns && startsWithPostcode.MatchString(first[0]) {
		return codePoint, false
	}
	// The ONS moves its columns between releases, but keeps these names.
	column := func(name string) int {
		return slices.IndexFunc(first, func(heading string) bool { return source.Fold(heading) == name })
	}
	code, lat, lon := column("pcds"), column("lat"), column("long")
	if min(code, lat, lon) < 0 {
		return nil, false
	}
	return func(cells []string) (Entry, bool, error) { return positioned(cells[code], cells[lat], cells[lon]) }, true
}

func codePoint(cells []string) (entry Entry, ok bool, err error) {
	if strings.TrimSpace(cells[1]) == codePointNoPosition {
		return entry, false, nil
	}
	return gridded(cells[0], cells[2], cells[3])
}

func gridded(code, easting, northing string) (entry Entry, ok bool, err error) {
	x, y, err := pair("easting", easting, "northing", northing)
	if err != nil || x == 0 && y == 0 {
		return entry, false, err
	}
	if entry.Point, ok = FromGrid(x, y); !ok {
		return entry, false, fmt.Errorf("has the grid reference %s, %s, which is off the National Grid", easting, northing)
	}
	return entry.coded(code)
}

func positioned(code, lat, lon string) (entry Entry, ok bool, err error) {
	if entry.Lat, entry.Lon, err = pair("latitude", lat, "longitude", lon); err != nil || entry.Lat == 0 && entry.Lon == 0 || int(entry.Lat) == onsNoLatitude {
		return entry, false, err
	}
	if inUK := entry.Lat > 49 && entry.Lat < 61.5 && entry.Lon > -9 && entry.Lon < 2.5; !inUK {
		return entry, false, fmt.Errorf("has latitude %s and longitude %s, which is outside the UK", lat, lon)
	}
	return entry.coded(code)
}

func (e Entry) coded(text string) (Entry, bool, error) {
	var accuracy Accuracy
	if e.Code, accuracy = ParseCode(text); accuracy != Unknown {
		return e, true, nil
	}
	// The directories keep two codes of older shapes, which no record's address can have.
	if upper := strings.ToUpper(strings.TrimSpace(text)); strings.HasPrefix(upper, "GIR") || strings.HasPrefix(upper, "NPT") {
		return e, false, nil
	}
	return e, false, fmt.Errorf("has %q, which is not a postcode, sector or outcode", text)
}

// pair reads two coordinates. If both are blank it gives zeros.
func pair(xName, xText, yName, yText string) (x, y float64, err error) {
	xText, yText = strings.TrimSpace(xText), strings.TrimSpace(yText)
	if xText == "" && yText == "" {
		return 0, 0, nil
	}
	if x, err = strconv.ParseFloat(xText, 64); err != nil {
		return 0, 0, fmt.Errorf("has the %s %q, which is not a plain number", xName, xText)
	}
	if y, err = strconv.ParseFloat(yText, 64); err != nil {
		return 0, 0, fmt.Errorf("has the %s %q, which is not a plain number", yName, yText)
	}
	return x, y, nil
}
