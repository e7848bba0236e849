package extract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/source"
)

// Mapping fits one table of an organisation's own to a return's columns.
type Mapping struct {
	// Columns give the source's heading for a column.
	Columns []Setting
	// Constants replace whatever the source has, and Defaults stand in where it has nothing.
	Constants, Defaults []Setting
	Codes               []Codes
	// Ignore lists headings that are not read by their name, and not reported as unused.
	Ignore []string
}

// Setting is one entry of a mapping, exactly as it was typed.
type Setting struct {
	Key, Value string
	// Where is the file and line that it was typed on.
	Where string
}

// Codes translates one column. Its Key is the column, and its Value a file of entries if they are not inline.
type Codes struct {
	Setting
	Entries []Setting
}

// Check refuses a column that none of the layouts has, and a value that its column cannot hold.
// Its error names the line, and the setting under prefix.
func (m Mapping) Check(prefix string, layouts ...Layout) error {
	sid := layouts[0].SIDColumn
	columns, kinds := []string{sid}, map[string]Kind{}
	for _, layout := range layouts {
		for _, field := range layout.Fields {
			columns, kinds[field.column()] = append(columns, field.column()), field.Kind
		}
	}
	check := func(section string, s Setting, values ...Setting) error {
		if !slices.Contains(columns, s.Key) {
			nearest, _ := source.Nearest(s.Key, columns)
			if slices.Contains(columns, s.Value) {
				return fmt.Errorf("%s: %s.%s.%s is not a field: the field comes first, as in %s: %s", s.Where, prefix, section, s.Key, s.Value, s.Key)
			}
			return fmt.Errorf("%s: %s.%s.%s is not a field: the nearest is %s", s.Where, prefix, section, s.Key, nearest)
		}
		if s.Key == sid && section != "columns" {
			return fmt.Errorf("%s: %s.%s cannot hold %s, which identifies the record and so must come from a column: remove it", s.Where, prefix, section, sid)
		}
		for _, value := range values {
			if _, err := Normalise(value.Value, kinds[s.Key]); err != nil {
				return fmt.Errorf("%s: %s.%s.%s %w", value.Where, prefix, section, s.Key, err)
			}
		}
		return nil
	}

	var first error
	for _, s := range m.Columns {
		first = cmp.Or(first, check("columns", s))
	}
	for _, s := range m.Constants {
		first = cmp.Or(first, check("constants", s, s))
	}
	for _, s := range m.Defaults {
		first = cmp.Or(first, check("defaults", s, s))
	}
	for _, codes := range m.Codes {
		first = cmp.Or(first, check("codes", codes.Setting, codes.Entries...), codes.checkRepeats())
	}
	return first
}

// Request asks for columns under the mapping's headings.
func (m Mapping) Request(name string, spec source.Spec, columns []string) source.Request {
	request := source.Request{Name: name, Spec: spec, Headings: map[string]string{}}
	for _, s := range m.Columns {
		request.Headings[s.Key] = s.Value
	}
	request.Columns = slices.DeleteFunc(slices.Clone(columns), func(column string) bool {
		return request.Headings[column] == "" && m.Ignores(column)
	})
	return request
}

// Ignores reports whether Ignore lists a heading.
func (m Mapping) Ignores(heading string) bool {
	return slices.ContainsFunc(m.Ignore, func(ignored string) bool { return source.Fold(ignored) == source.Fold(heading) })
}

// Apply returns the layout with the mapping's headings, constants, defaults and codes.
func (m Mapping) Apply(layout Layout) Layout {
	layout.Fields = slices.Clone(layout.Fields)
	for i := range layout.Fields {
		f := &layout.Fields[i]
		f.heading, f.constant, f.fallback = valueOf(m.Columns, f.column()), valueOf(m.Constants, f.column()), valueOf(m.Defaults, f.column())
		if j := slices.IndexFunc(m.Codes, func(c Codes) bool { return c.Key == f.column() }); j >= 0 {
			f.codes = newTranslation(m.Codes[j])
		}
	}
	return layout
}

func valueOf(settings []Setting, key string) string {
	if i := slices.IndexFunc(settings, func(s Setting) bool { return s.Key == key }); i >= 0 {
		return source.Tidy(settings[i].Value)
	}
	return ""
}

// label names a field in a message, with the heading that a person will find in the source.
func (f Field) label() string {
	if f.heading == "" || strings.EqualFold(f.heading, f.column()) {
		return f.column()
	}
	return fmt.Sprintf("%s (column %q)", f.column(), f.heading)
}

// read gives the field's value: its constant, or else the cell's, or else its default.
func (c *column) read(cell string) (string, *fault) {
	if c.constant != "" {
		return readCell(c.constant, c.Kind, doubt{})
	}
	unsure := c.doubt
	if cell != "" && c.codes != nil {
		if translated, listed := c.codes.lookUp(cell); listed {
			cell, unsure = translated, doubt{}
		} else if !c.codes.open {
			value, problem := readCell(cell, Code, doubt{})
			return value, cmp.Or(problem, c.codes.unlisted(value))
		}
	}
	if cell == "" {
		cell, unsure = c.fallback, doubt{}
	}
	return readCell(cell, c.Kind, unsure)
}
