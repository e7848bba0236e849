package extract

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/source"
)

const (
	// Others, mapped to itself, lets through the codes that a table does not list.
	Others = "*"
	// noValue stands for "" in a file of codes, where a blank cell is a row that nobody has finished.
	noValue = "(none)"
)

// translation is a table of codes, ready for looking up. Unless it is open, a code that it does not
// list is an error: an organisation's 11 may be valid in the register too, and mean something else.
type translation struct {
	codes map[string]string
	// short holds the codes that have leading zeros, by their form without.
	short map[string][]string
	open  bool
	// place is where a person adds a code.
	place string
}

func newTranslation(codes Codes) *translation {
	t := &translation{codes: map[string]string{}, short: map[string][]string{}, place: "codes." + codes.Key}
	if codes.Value != "" {
		t.place = filepath.Base(codes.Value)
	}
	for _, entry := range codes.Entries {
		if entry.Key == Others && entry.Value == Others {
			t.open = true
			continue
		}
		code := spelling(entry.Key)
		if _, repeated := t.codes[code]; !repeated && isDigits(code) {
			t.short[strings.TrimLeft(code, "0")] = append(t.short[strings.TrimLeft(code, "0")], code)
		}
		t.codes[code] = source.Tidy(entry.Value)
	}
	return t
}

// spelling is the same for a code however a spreadsheet or a typist has left it.
func spelling(code string) string {
	if code = singleSpaced(source.Tidy(code)); code == "" {
		return ""
	}
	return strings.ToUpper(plainNumber(code))
}

func (t *translation) lookUp(cell string) (string, bool) {
	code := spelling(cell)
	if _, listed := t.codes[code]; !listed && isDigits(code) {
		// A spreadsheet may have dropped the zeros, in the source or in a file of codes.
		if fits := t.short[strings.TrimLeft(code, "0")]; len(fits) == 1 {
			code = fits[0]
		}
	}
	value, listed := t.codes[code]
	return value, listed
}

func (t *translation) unlisted(value string) *fault {
	return faultf(CodeUnmapped, "is %q, which is not mapped; add it to %s, or correct it in the source", value, t.place)
}

// checkRepeats refuses a code with two meanings, and a wildcard that is not the one allowed.
func (c Codes) checkRepeats() error {
	seen := map[string]Setting{}
	for _, entry := range c.Entries {
		if entry.Value == Others && entry.Key != Others {
			return fmt.Errorf(`%s: %q is mapped to "*", which is not a code: give its code, or write "*": "*" to let every unlisted code through`, entry.Where, entry.Key)
		}
		if entry.Key == Others && entry.Value != Others {
			return fmt.Errorf(`%s: "*" can be mapped only to "*", since one code for everything unlisted would hide mistakes: list each code, or use defaults for empty cells`, entry.Where)
		}
		code := spelling(entry.Key)
		if earlier, repeated := seen[code]; repeated && spelling(earlier.Value) != spelling(entry.Value) {
			return fmt.Errorf("%s: the %s code %q is mapped differently at %s: keep one", entry.Where, c.Key, entry.Key, earlier.Where)
		}
		seen[code] = entry
	}
	return nil
}

// Load returns the mapping with the entries of its files of codes, which have from and to columns.
func (m Mapping) Load(ctx context.Context) (Mapping, error) {
	m.Codes = slices.Clone(m.Codes)
	for i := range m.Codes {
		codes := &m.Codes[i]
		if codes.Value == "" {
			continue
		}
		var err error
		if codes.Entries, err = readCodes(ctx, codes.Key, codes.Value); err != nil {
			return m, fmt.Errorf("%s: %w", codes.Where, err)
		}
	}
	return m, nil
}

func readCodes(ctx context.Context, column, path string) ([]Setting, error) {
	tables, err := source.Read(ctx, "", 0, source.Request{Name: column + " codes", Spec: source.Spec{File: path}, Columns: []string{"from", "to"}})
	if err != nil {
		return nil, err
	}
	table := tables[0]
	from, to := slices.Index(table.Columns, "from"), slices.Index(table.Columns, "to")
	if from < 0 || to < 0 {
		return nil, fmt.Errorf("%s needs a from column for your codes and a to column for the register's: name them in its header", table.Name)
	}
	var entries []Setting
	for _, row := range table.Rows {
		entry := Setting{Key: row.Cells[from], Value: row.Cells[to], Where: table.Origin(row)}
		switch {
		case row.Fault != "" || entry.Key == "" && entry.Value != "":
			return nil, fmt.Errorf("%s: %s", entry.Where, cmp.Or(row.Fault, "from is empty: fill it in, or use defaults to give empty cells a value"))
		case strings.EqualFold(entry.Value, noValue):
			entry.Value = ""
		case entry.Value == "":
			continue
		}
		entries = append(entries, entry)
	}
	return entries, nil
}
