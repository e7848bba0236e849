package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"

	"github.com/lodge/lodge/internal/source"
)

// readFile gives viper the file's values exactly as they were typed. Left to itself it would
// turn 010 into 8, and pass over unknown keys.
func readFile(values *viper.Viper, path string, settings []setting, structures []structure) error {
	data, err := os.ReadFile(path) //nolint:gosec // The user names their own configuration file.
	if err != nil {
		return fmt.Errorf("read the configuration file: %w", err)
	}
	var document yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%s is not valid YAML (%s): look there for a tab, a no-break space, or a value that needs quotation marks", path, strings.TrimPrefix(err.Error(), "yaml: "))
	}
	var next yaml.Node
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) && (err != nil || !isNull(next.Content[0])) {
		return fmt.Errorf("%s holds more than one YAML document: remove the --- line between them", path)
	}

	w := walker{values: values, structures: structures, seen: map[string]bool{}}
	for _, s := range settings {
		w.keys = append(w.keys, s.key)
	}
	for _, s := range structures {
		w.keys = append(w.keys, s.key)
	}
	if err := w.section("", document.Content[0]); err != nil {
		return fmt.Errorf("%s %w", path, err)
	}
	return nil
}

// walker checks a document's keys and shapes against the known settings.
type walker struct {
	values     *viper.Viper
	keys       []string
	structures []structure
	seen       map[string]bool
}

// section reads the mapping whose keys start with prefix, which is empty or ends in a dot.
func (w *walker) section(prefix string, node *yaml.Node) error {
	if isNull(node) {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		subject := "the file"
		if prefix != "" {
			subject = strings.TrimSuffix(prefix, ".")
		}
		return fmt.Errorf("line %d: %s must hold settings as key: value pairs, and its keys are %s", node.Line, subject, strings.Join(w.children(prefix), ", "))
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, line, value := prefix+strings.ToLower(pair[0].Value), pair[0].Line, pair[1]
		if value.Kind == yaml.AliasNode {
			value = value.Alias
		}
		if w.seen[key] {
			return fmt.Errorf("line %d: %s is set twice: keep one", line, key)
		}
		w.seen[key] = true

		if i := slices.IndexFunc(w.structures, func(s structure) bool { return s.key == key }); i >= 0 {
			if err := w.structures[i].decode(key, value); err != nil {
				return err
			}
			continue
		}
		isSetting := slices.Contains(w.keys, key)
		switch {
		case isSetting && value.Kind != yaml.ScalarNode:
			return fmt.Errorf("line %d: %s must be a single value: put it in quotation marks if it starts with { or [", line, key)
		case isSetting && !isNull(value):
			// Viper ranks its defaults below the environment, which is where the file belongs.
			w.values.SetDefault(key, value.Value)
		case isSetting:
		case len(w.children(key+".")) > 0:
			if err := w.section(key+".", value); err != nil {
				return err
			}
		default:
			return fmt.Errorf("line %d: %w", line, w.unknown(prefix, strings.TrimPrefix(key, prefix)))
		}
	}
	return nil
}

// children lists the keys directly under prefix.
func (w *walker) children(prefix string) []string {
	var names []string
	for _, key := range w.keys {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			if child, _, _ := strings.Cut(rest, "."); !slices.Contains(names, child) {
				names = append(names, child)
			}
		}
	}
	return names
}

// secretNames are what people may try for a secret, which belongs in a file of its own.
var secretNames = []string{"token", "password", "api_key", "client_secret"}

func (w *walker) unknown(prefix, name string) error {
	if strings.ContainsAny(name, ":@/= ") {
		// A line that lacks the space after its colon becomes a key, password and all.
		return errors.New("this is not a key and a value: put a colon and a space after the key")
	}
	key := prefix + name
	if slices.Contains(w.keys, key+"_file") && slices.Contains(secretNames, name) {
		return fmt.Errorf("%[1]s is not a setting: put the %[2]s in the file named by %[1]s_file, or in %[3]s", key, strings.ReplaceAll(name, "_", " "), envName(key))
	}
	sibling, likely := source.Nearest(name, w.children(prefix))
	nearest := prefix + sibling
	// A correct name in the wrong section is a slip of indentation.
	if i := slices.IndexFunc(w.keys, func(k string) bool { return strings.Contains("."+k+".", "."+name+".") }); i >= 0 && !likely {
		before, _, _ := strings.Cut("."+w.keys[i]+".", "."+name+".")
		nearest = strings.TrimPrefix(before+"."+name, ".")
	}
	return fmt.Errorf("%s is not a setting: the nearest is %s", key, nearest)
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" }
