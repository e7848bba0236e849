package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/source"
)

// A structure is a key that holds more than one value. It is decoded from the file alone, as typed.
type structure struct {
	key    string
	decode func(key string, node *yaml.Node) error
}

// structures lists the parts of each table's mapping. The return checks the fields that they name.
func (c *Config) structures(file string) []structure {
	var all []structure
	for _, table := range c.tables() {
		d, m := mappingDecoder{file}, table.mapping
		all = append(all,
			structure{table.key + ".columns", d.fields(&m.Columns, "the heading of your column")},
			structure{table.key + ".constants", d.fields(&m.Constants, "a value")},
			structure{table.key + ".defaults", d.fields(&m.Defaults, "a value")},
			structure{table.key + ".codes", d.codes(&m.Codes)},
			structure{table.key + ".ignore", decodeHeadings(&m.Ignore)})
	}
	return all
}

type mappingDecoder struct{ file string }

func (d mappingDecoder) setting(name, value *yaml.Node) extract.Setting {
	return extract.Setting{Key: name.Value, Value: strings.TrimSpace(value.Value), Where: fmt.Sprintf("%s line %d", filepath.Base(d.file), name.Line)}
}

func (d mappingDecoder) fields(into *[]extract.Setting, meaning string) func(string, *yaml.Node) error {
	return func(key string, node *yaml.Node) error {
		return eachPair(key, node, "field: value", func(name, value *yaml.Node) error {
			if value.Kind != yaml.ScalarNode || isNull(value) || source.Fold(value.Value) == "" {
				return fmt.Errorf("line %d: %s.%s needs %s, with a letter or digit in it: give one, in quotation marks if it has punctuation", name.Line, key, name.Value, meaning)
			}
			*into = append(*into, d.setting(name, value))
			return nil
		})
	}
}

func (d mappingDecoder) codes(into *[]extract.Codes) func(string, *yaml.Node) error {
	return func(key string, node *yaml.Node) error {
		return eachPair(key, node, "field: table or file", func(field, table *yaml.Node) error {
			codes, key := extract.Codes{Setting: d.setting(field, &yaml.Node{})}, key+"."+field.Value
			var err error
			if table.Kind != yaml.ScalarNode || isNull(table) {
				codes.Entries, err = d.entries(key, table)
			} else if err = path(&codes.Value, filepath.Dir(d.file))(table.Value); err != nil {
				err = fmt.Errorf("line %d: %s %w", field.Line, key, err)
			}
			*into = append(*into, codes)
			return err
		})
	}
}

func (d mappingDecoder) entries(key string, table *yaml.Node) (entries []extract.Setting, err error) {
	err = eachPair(key, table, "your code: the return's", func(from, to *yaml.Node) error {
		switch {
		case strings.TrimSpace(from.Value) == "":
			return fmt.Errorf("line %d: %s maps an empty code: use defaults to give empty cells a value", from.Line, key)
		case to.Kind != yaml.ScalarNode || isNull(to):
			return fmt.Errorf(`line %d: %s maps %q to nothing: give the return's code or label, or "" for no value`, from.Line, key, from.Value)
		}
		entries = append(entries, d.setting(from, to))
		return nil
	})
	return entries, err
}

func decodeHeadings(into *[]string) func(string, *yaml.Node) error {
	return func(key string, node *yaml.Node) error {
		if node.Decode(into) != nil {
			return fmt.Errorf("line %d: %s must be a list of headings, such as [Tutor, Notes]", node.Line, key)
		}
		return nil
	}
}

// eachPair visits the pairs of a YAML mapping, which may be null, with aliases resolved.
func eachPair(key string, node *yaml.Node, shape string, visit func(name, value *yaml.Node) error) error {
	if !isNull(node) && node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: %s must hold pairs of the form %s", node.Line, key, shape)
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		name, value := pair[0], pair[1]
		if value.Kind == yaml.AliasNode {
			value = value.Alias
		}
		if seen[name.Value] {
			return fmt.Errorf("line %d: %s.%s is set twice: keep one", name.Line, key, name.Value)
		}
		seen[name.Value] = true
		if err := visit(name, value); err != nil {
			return err
		}
	}
	return nil
}
