package vocabulary_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/ispp/aggregator/vocabulary"
)

func TestALoopInTheTreeEnds(t *testing.T) {
	term := func(id, broader string) vocabulary.Term {
		return vocabulary.Term{List: vocabulary.Subjects, ID: id, Broader: []string{broader}}
	}
	if got := vocabulary.New([]vocabulary.Term{term("a", "b"), term("b", "c"), term("c", "a")}).Lineage("B"); !slices.Equal(got, []string{"b", "c", "a"}) {
		t.Errorf("got %v", got)
	}
}

func TestFaultsInAFileAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"id,name\n":                          "has no terms",
		"id,label\n1,A\n":                    "needs the columns id and name",
		"id,name\n1,A\n2,\n":                 "line 3: a term needs both",
		"id,name\n1,A\n2,B\x00\n":            "line 3: its id or name has a NUL",
		"id,name\na,A\nA,B\n":                `line 3: the id "A" is also at terms.csv line 2`,
		"id,name,broader\n1,A,\n2,B,1|3\n":   `line 3: no row has the id "3"`,
		"id,name,status\n1,A,retired\n":      `the status is "retired"`,
		"id,name,top_level\n1,A,perhaps\n":   `top_level is "perhaps"`,
		"id,name\n1,Arts, crafts\n2,Dance\n": "line 2: the row has 3 cells",
	} {
		path := filepath.Join(t.TempDir(), "terms.csv")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := vocabulary.Read(t.Context(), path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}
