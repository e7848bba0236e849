package ispp

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/testenv"
)

var entrySchemas = map[Kind]string{ECD: "ProviderTypes-v1-1e.xsd", FSD: "ServiceTypes-v1-3c.xsd"}

func TestVerdictsEqualTheOriginalSchemas(t *testing.T) { compareWithSchemas(t, 1, false) }

func TestVerdictsEqualTheOriginalSchemasSoak(t *testing.T) {
	if os.Getenv("LODGE_SOAK") != "1" {
		t.Skip("set LODGE_SOAK=1 to try every value in every place")
	}
	compareWithSchemas(t, 2, true)
}

func compareWithSchemas(t *testing.T, seed uint64, exhaustive bool) {
	for kind, schema := range entrySchemas {
		t.Run(string(kind), func(t *testing.T) {
			schema := testenv.Shared(t, "ispp/schemas/ispp/"+schema)
			mutants := mutate(kind, seed, exhaustive)
			var docs, derived [][]byte
			for _, m := range mutants {
				docs = append(docs, m.forXmllint)
			}
			reached, valid := map[string]bool{}, 0
			for i, theirs := range xmllint(t, schema, docs) {
				m := mutants[i]
				reached[m.target] = true
				doc, err := Parse(m.xml)
				invalid, _ := errors.AsType[*Invalid](err)
				// An identifier is Lodge's own rule, and is reported last.
				if ours := err == nil || invalid.Code() == InvalidIdentifier; ours != theirs {
					t.Errorf("%s, %s: xmllint finds it valid = %v, but we say %v", m.target, m.change, theirs, err)
				}
				if err == nil {
					if valid++; doc.Withheld() || !bytes.Equal(doc.XML(), m.forXmllint) {
						derived = append(derived, doc.Public().XML())
					}
				}
			}
			for i, ok := range xmllint(t, schema, derived) {
				if !ok {
					t.Errorf("a canonical or public form is not valid: %s", derived[i])
				}
			}
			declared := declaredIn(t, schema, roots[kind].name.Local)
			for target := range declared {
				if !reached[target] {
					t.Errorf("no mutation reached %s", target)
				}
			}
			t.Logf("%d mutations, %d of them valid, reached %d elements and attributes", len(mutants), valid, len(declared))
			if len(mutants) < 2000 || valid < len(mutants)/5 || valid > len(mutants)*4/5 || len(declared) < 150 {
				t.Error("want at least 2,000 mutations, with plenty of each verdict, over the whole schema")
			}
		})
	}
}

// xmllint returns whether each document is valid.
func xmllint(t *testing.T, schema string, docs [][]byte) []bool {
	t.Helper()
	program, dir := testenv.Program(t, "xmllint"), t.TempDir()
	var verdicts []bool
	for batch := range slices.Chunk(docs, 2000) {
		args := []string{"--noout", "--nonet", "--schema", schema}
		for i, doc := range batch {
			args = append(args, fmt.Sprintf("%d.xml", len(verdicts)+i))
			if err := os.WriteFile(filepath.Join(dir, args[len(args)-1]), doc, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput() // it fails if any is invalid
		said := map[string]bool{}
		for line := range strings.Lines(string(output)) {
			said[strings.TrimSpace(line)] = true
		}
		for _, file := range args[len(args)-len(batch):] {
			if !said[file+" validates"] && !said[file+" fails to validate"] {
				t.Fatalf("xmllint gave no verdict on %s: %v\n%.2000s", file, err, output)
			}
			verdicts = append(verdicts, said[file+" validates"])
		}
	}
	return verdicts
}

// declaredIn reads the original schemas, and returns each Parent/Child and
// Element/@attribute that can occur under the root.
func declaredIn(t *testing.T, entry, rootName string) map[string]bool {
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(entry), "*.xsd"))
	files = slices.DeleteFunc(files, func(f string) bool { return strings.Contains(f, "Types-v1-1e") || strings.Contains(f, "Types-v1-3c") })
	global := map[string]*node{}
	for _, file := range append(files, entry) {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		schema, err := readBytes(data, MaxBytes)
		if err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		for _, n := range schema.children {
			global[n.name.Local+" "+n.attr("name")] = n
		}
	}
	local := func(qname string) string { return qname[strings.Index(qname, ":")+1:] }
	type visit struct {
		n     *node
		owner string
	}
	found, seen := map[string]bool{}, map[visit]bool{}
	var follow func(n *node, owner string)
	follow = func(n *node, owner string) {
		if n == nil || seen[visit{n, owner}] || n.name.Local == "annotation" {
			return
		}
		seen[visit{n, owner}] = true
		follow(global[n.name.Local+" "+local(n.attr("ref"))], owner)
		switch name := n.attr("name"); {
		case n.name.Local == "attribute":
			found[owner+"/@"+name] = true
		case n.name.Local == "element" && name != "":
			found[owner+"/"+name] = true
			owner = name
		}
		follow(global["complexType "+local(n.attr("type")+n.attr("base"))], owner)
		for _, child := range n.children {
			follow(child, owner)
		}
	}
	follow(global["element "+rootName], "")
	return found
}
